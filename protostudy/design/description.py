"""A task in words. The methods text, the preregistration and the ethics document all use these."""

from dataclasses import dataclass

from protostudy.design import Task
from protostudy.formats.bundle import Bundle
from protostudy.helpers.text import listed
from protostudy.tasks.base import TaskKind


@dataclass(frozen=True)
class TaskDescription:
    """Phrases without a tense, since one document looks back and the others ahead."""

    action: str
    """Completes "Each participant is asked to … 20 items"."""
    answers: str
    """Completes "Answers are given …"."""
    outcome: str
    """Completes "The main outcome is …"."""
    conditions: dict[str, str]
    """What each condition shows."""


def describe_task(task: Task, bundle: Bundle) -> TaskDescription:
    answer, always = task.answer_format(bundle), list(filter(None, [task.variant.always_shows]))
    return TaskDescription(
        action=task.variant.action,
        answers=answer.describe(),
        outcome=describe_outcome(task.variant, unsure=answer.offers_unsure),
        conditions={
            name: listed([*always, *(each.describe() for each in condition.advice(bundle))])
            or "no advice"
            for name, condition in task.conditions.items()
        },
    )


def describe_outcome(kind: TaskKind, *, unsure: bool) -> str:
    no_idea = ", with “no idea” counted as wrong" if unsure else ""
    return f"{kind.main_outcome}, the share of answers that {kind.scoring}{no_idea}"
