"""The findings, in plain sentences. Each claims no more than its test shows."""

from collections.abc import Mapping

from analysis.report import wording
from analysis.report.claims import Finding, finding, is_equivalent
from analysis.results import Inference, OutcomeResult, Results, TaskDetails, Tested
from protostudy.helpers.text import counted, listed

_MOST_EXPLORATORY = 3


def overview(task: str, results: Results) -> str:
    details = results.details[task]
    main = details.variant.main_outcome
    if not details.responses:
        return "There are no usable answers yet."
    levels = {name: _levels(result) for name, result in results.tasks[task].items()}
    timed = "seconds" in details.variant.further_findings and levels.get("seconds")
    start = wording.heading(results.tasks[task][main])
    if details.phase:
        start = f"In the last scored phase, “{details.phase}”, {results.tasks[task][main].label}"
    return (
        f"{start} was {levels[main]}, over {counted(details.responses, 'answer')} from "
        f"{counted(details.participants, 'participant')}.{_references(details)}"
    ) + (f" The median answer took {timed}." if timed else "")


def planned(task: str, results: Results) -> list[Finding]:
    return [
        finding(result, question, results.inference)
        for result in results.tasks[task].values()
        for question in result.questions
    ]


def exploratory(task: str, results: Results) -> list[Finding]:
    """The largest unplanned differences in the main outcome and the task kind's further ones."""
    outcomes, kind = results.tasks[task], results.details[task].variant
    main, inference = outcomes[kind.main_outcome], results.inference
    unplanned = not any(result.questions for result in outcomes.values())
    tested = (e for e in main.effects.values() if e.levels or e.by(inference.test).p is not None)
    effects = [e for e in tested if not e.planned and (unplanned or inference.finds(e))]
    shown = [finding(main, effect, inference) for effect in effects[: 2 * _MOST_EXPLORATORY]]
    # With two conditions, their one factor's effect is their contrast.
    if len(main.conditions) > 2 or not any(effect.levels for effect in main.effects.values()):
        shown += _largest(main, inference, at_least_one=unplanned)
    for name in filter(outcomes.__contains__, kind.further_findings):
        shown += _largest(outcomes[name], inference, at_least_one=True)
    return shown


def anyone_excluded(task: str, results: Results) -> bool:
    usable, everyone = results.tasks[task], results.nobody_excluded[task]
    return any(usable[name].conditions != result.conditions for name, result in everyone.items())


def robustness(task: str, results: Results) -> str:
    """Whether the conclusions on planned contrasts, or else the main outcome, need exclusions."""
    usable, everyone = results.tasks[task], results.nobody_excluded[task]
    main = results.details[task].variant.main_outcome
    if not anyone_excluded(task, results):
        return ""
    changed = [
        f"{wording.name(before)} in {usable[name].label}"
        for name in _headline(usable, main)
        for before, after in zip(_decided(usable[name]), _decided(everyone[name]), strict=True)
        if _conclusion(before, results.inference) != _conclusion(after, results.inference)
    ]
    if changed:
        return f"With nobody excluded, the conclusion changes for {listed(changed)}."
    return "With nobody excluded, no conclusion about these comparisons changes."


def _levels(result: OutcomeResult) -> str:
    known = {name: e for name, e in result.conditions.items() if e.mean is not None}
    return listed([f"{wording.typical(e, result.scale)} under {n}" for n, e in known.items()])


def _headline(outcomes: Mapping[str, OutcomeResult], main: str) -> list[str]:
    return [name for name, result in outcomes.items() if result.questions] or [main]


def _decided(result: OutcomeResult) -> list[Tested]:
    return result.questions or list(result.contrasts)


def _conclusion(tested: Tested, inference: Inference) -> tuple[bool | None, bool]:
    direction = (tested.by(inference.test).estimate or 0) > 0 if inference.finds(tested) else None
    return direction, is_equivalent(tested, inference)


def _references(details: TaskDetails) -> str:
    if details.chance is not None:
        return f" Guessing would score {details.chance:.0%}{_other_references(details)}."
    errors = sorted(details.model_alone.values())
    span = dict.fromkeys(wording.number(error, "amount") for error in errors[:1] + errors[-1:])
    return f" The model alone was off by {' to '.join(span)}." if errors else ""


def _other_references(details: TaskDetails) -> str:
    if details.variant.model_role == "target" and details.copying_labels:
        scores = [f"{score:.0%} under {name}" for name, score in details.copying_labels.items()]
        return f", and copying the examples’ commonest label {listed(scores)}"
    if details.model_alone:
        scores = [f"{extreme(details.model_alone.values()):.0%}" for extreme in (min, max)]
        return f", and the model alone {' to '.join(dict.fromkeys(scores))}"
    return ""


def _largest(result: OutcomeResult, inference: Inference, *, at_least_one: bool) -> list[Finding]:
    by_size = sorted(result.exploratory, key=lambda contrast: -abs(contrast.difference or 0))
    found = [contrast for contrast in by_size if inference.finds(contrast)]
    tested = [contrast for contrast in by_size if contrast.by(inference.test).ci]
    shown = (
        found[:_MOST_EXPLORATORY] or (tested or by_size)[: at_least_one and not result.questions]
    )
    findings = [finding(result, contrast, inference) for contrast in shown]
    if findings and len(tested) > len(findings):
        rest = (
            f" Of {len(tested)} unplanned contrasts tested, {len(found)} showed a difference."
            if found
            else f" That is the largest of {len(tested)} unplanned contrasts."
        )
        findings[-1] = Finding(findings[-1].claim, findings[-1].evidence + rest)
    return findings
