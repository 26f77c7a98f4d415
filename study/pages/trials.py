"""Putting a trial together: the stimulus, the panels of advice and the answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from protostudy.advice.base import Advice
from protostudy.design import Task
from protostudy.trial import Trial
from protostudy.trial.fields import Field
from study.definition.snapshot import Snapshot
from study.definition.words import TRIAL_PARTS
from study.pages.steps import Step

TRIAL_STYLES = [file for part in TRIAL_PARTS for file in part.assets() if file.endswith(".css")]
"""Every variant's style sheet, for the documents that show many trials."""


@dataclass(frozen=True)
class Panel:
    template: str | None
    shown: object
    marks_text: bool


@dataclass(frozen=True)
class TrialView:
    """Templates get this and never the item, so they cannot give a hidden fact away."""

    kind: str
    template: str
    text: str | None
    image: str | None
    shown: object
    """What the task kind adds."""
    marked: Panel | None
    """Takes the place of `text`."""
    panels: Sequence[Panel]
    candidates: Sequence[tuple[str, Sequence[Panel]]]
    """Each one's name on the page, and the advice about it."""
    assets: Sequence[str]
    credited: bool


def trial_at(snapshot: Snapshot, step: Step) -> tuple[Task, Trial]:
    sample, settings = snapshot.sample, snapshot.settings
    item = snapshot.items[str(step.item)]
    trial = Trial(item, sample.bundle, settings.words, sample.positive, step.groups, step.draw)
    return settings.task_of(str(step.condition)), trial


def is_correct(snapshot: Snapshot, step: Step, response: str) -> bool:
    task, trial = trial_at(snapshot, step)
    return task.variant.is_correct(response, trial.item.truth, trial.item.prediction)


def target_text(task: Task, trial: Trial) -> str:
    """The right response, as participants would read it."""
    target = task.variant.target(trial.item.truth, trial.item.prediction)
    return task.variant.choices(trial).texts[target]


def answer_field(task: Task, trial: Trial) -> Field:
    answer = task.answer_format(trial.bundle)
    field = answer.field(task.question, task.variant.choices(trial), trial)
    return replace(field, template=answer.template())


def view_trial(snapshot: Snapshot, step: Step) -> TrialView:
    task, trial = trial_at(snapshot, step)
    kind, condition = task.variant, task.conditions[str(step.condition)]
    advice = [] if step.page == "first" else condition.advice(trial.bundle)
    names = kind.choices(trial).texts if trial.candidates else {}
    panels = [] if trial.candidates else show_panels(advice, trial)
    marked = next((panel for panel in panels if panel.marks_text), None)
    parts = (kind, *advice, task.answer_format(trial.bundle))
    return TrialView(
        kind=task.kind,
        template=kind.template() or "study/trial.html",
        text=trial.item.text,
        image=trial.item.image,
        shown=kind.show(trial),
        marked=marked,
        panels=[panel for panel in panels if panel is not marked],
        candidates=[(names[each], show_panels(advice, trial, each)) for each in trial.candidates],
        assets=list(dict.fromkeys(file for part in parts for file in part.assets())),
        credited=snapshot.credited,
    )


def show_panels(
    advice: Sequence[Advice], trial: Trial, candidate: str | None = None
) -> list[Panel]:
    return [
        Panel(each.template(), shown, each.marks_text)
        for each in advice
        if (shown := each.show(trial, candidate)) is not None
    ]
