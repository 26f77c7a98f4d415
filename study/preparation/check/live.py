"""Checks of chats and what-if panels that need no call."""

import re
from collections.abc import Iterator, Sequence

from protostudy.design.settings import Design
from protostudy.design.tasks import Task
from protostudy.sources.base import Misfit
from protostudy.trial import Trial
from protostudy.trial.declared import CallsModel
from protostudy.trial.prompts import fill_prompt, in_single_braces, variables_in
from study.definition.snapshot import Snapshot
from study.participation.admission import has_too_many_dropouts

_MOSTLY = 0.9


def idle(design: Design) -> Iterator[Misfit]:
    for name, kind, table in design.declarations():
        if isinstance(table, CallsModel) and name not in design.live:
            remedy = "Name it in a condition's `show`, or remove its table."
            yield f"{kind.table}.{name}", "Nothing shows this panel.", remedy


def unfilled(design: Design) -> Iterator[Misfit]:
    for name, kind, table in design.declarations():
        for variable in in_single_braces(*table.prompts):
            cause = f"{{{variable}}} is not filled in, so the model gets just those letters."
            yield f"{kind.table}.{name}", cause, f"Write {{{{ {variable} }}}}."


def unencrypted(design: Design) -> Iterator[Misfit]:
    for name, endpoint in {table.endpoint: table.service for table in design.live.values()}.items():
        if endpoint.url.startswith("http:") and not endpoint.is_local:
            cause = "What participants type, and any key, would cross the network unencrypted."
            yield f"endpoints.{name}.url", cause, "Use https://, unless the network is your own."


def closed_links(snapshot: Snapshot) -> Iterator[Misfit]:
    for recruiter in snapshot.settings.recruiters.accepted():
        if has_too_many_dropouts(snapshot, recruiter):
            cause = (
                f"So many from [recruiters.{recruiter}] used a live model and did not finish that "
                "their link admits nobody."
            )
            yield "limits.dropouts", cause, "Unless someone is misusing the link, raise it."


def answers_in_prompts(snapshot: Snapshot) -> Iterator[Misfit]:
    """A variable that holds the right answer, under its own name or as a column of the items."""
    found = {
        (f"{advice.table}.{advice.source}", variable): None
        for condition, advice, trials in snapshot.live_panels
        for variable in variables_in(*advice.settings.prompts)
        if _gives_answer(variable, snapshot.settings.task_of(condition), trials)
    }
    for location, variable in found:
        cause = (
            f"{{{{ {variable} }}}} holds the right answer, and a participant can talk a model into "
            "telling what its prompt says."
        )
        yield location, cause, "Remove it, unless the assistant is meant to know."


def _gives_answer(variable: str, task: Task, trials: Sequence[Trial]) -> bool:
    asks_model = task.variant.model_role == "target"
    if variable == "prediction" and asks_model and not task.variant.always_shows:
        return any(phase.advice for phase in task.scored_phases)
    if not variable.startswith("meta:"):
        return variable == "truth"

    def names_it_alone(trial: Trial) -> bool:
        item, value = trial.item, fill_prompt(f"{{{{ {variable} }}}}", trial, str)
        named = {
            label
            for label in item.options or trial.bundle.labels
            for text in (label, trial.label(label))
            if re.search(rf"(?i)(?<!\w){re.escape(text)}(?!\w)", value)
        }
        # "not spam" also names "spam".
        longest = {one for one in named if not any(one in other for other in named - {one})}
        return longest == {item.prediction if asks_model else item.truth}

    return sum(map(names_it_alone, trials)) >= _MOSTLY * len(trials)
