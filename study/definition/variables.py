"""What pages and instructions may refer to as `{{ name }}`."""

from collections.abc import Collection

from protostudy.design.sample import Sample
from protostudy.design.settings import Design
from protostudy.design.tasks import Task

PAGE_VARIABLES = ("minutes", "reward", "items", "scored", "bonus", "model_wrong")


def variables(design: Design, sample: Sample, conditions: Collection[str]) -> dict[str, object]:
    """The variables that have one value under all of `conditions`, for a text that they share."""
    first, *others = [_under(design, sample, name) for name in conditions]
    shared = {
        key: value for key, value in first.items() if all(o.get(key) == value for o in others)
    }
    count = max(design.task_of(name).trials(design.items.per_participant) for name in conditions)
    # The counter on the pages includes attention checks.
    counts = {"items": count + len(design.checks), "scored": count}
    return {"minutes": f"{design.minutes:g}", "reward": design.reward} | counts | shared


def sharing_instructions(design: Design, condition: str) -> tuple[str, ...]:
    """The conditions whose trials are shuffled with this one's, and so share its instructions."""
    task = design.task_of(condition)
    together = (names for names in task.met_together if condition in names)
    return next(together) if task.order == "interleaved" else (condition,)


def _under(design: Design, sample: Sample, condition: str) -> dict[str, object]:
    found: dict[str, object] = {"bonus": design.bonus_rate(condition)}
    task, model = design.task_of(condition), design.conditions[condition].model
    wrong = sample.model_wrong(task, model)
    if wrong is not None and _same_for_all(task, model, sample):
        found["model_wrong"] = f"{wrong:.0%}"
    return found


def _same_for_all(task: Task, model: str | None, sample: Sample) -> bool:
    """Whether everyone meets this model's mistakes equally often: on all items, or by stratum."""
    one_model = task.blocks == 1 or len({each.model for each in task.conditions.values()}) == 1
    pooled = any(stratum.count < len(stratum.items) for stratum in sample.strata.values())
    by_stratum = sample.model_copy(update={"model": model}).traits().values()
    fixed = None not in {each.model_right for each in by_stratum}
    return fixed or (one_model and not pooled)
