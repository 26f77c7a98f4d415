"""A study in words. The methods, preregistration, ethics document and codebook all use these."""

from collections.abc import Iterator
from dataclasses import dataclass

from protostudy.design import Design, Task
from protostudy.design.flags import describe_flags
from protostudy.design.sample import BINARY_STRATA, Sample
from protostudy.helpers.text import counted, listed
from protostudy.tasks.base import TaskKind


@dataclass(frozen=True)
class TaskDescription:
    """Phrases without a tense, since one document looks back and the others ahead."""

    action: str
    """Completes "Each participant is asked to … 20 items"."""
    answers: str
    """Completes "Answers are given …"."""
    columns: dict[str, str]
    """What the answer's further columns of the export mean."""
    outcome: str
    """Completes "The main outcome is …"."""
    conditions: dict[str, str]
    """What each condition shows."""
    extras: list[str]
    """Each completes "The task has …"."""


def describe_task(task: Task, sample: Sample) -> TaskDescription:
    bundle, always = sample.bundle, list(filter(None, [task.variant.always_shows]))
    answer = task.answer_format(bundle)
    return TaskDescription(
        action=task.variant.action,
        answers=answer.describe(),
        columns=answer.columns(task.variant.responses(sample.labels)),
        outcome=describe_outcome(task.variant, unsure=answer.offers_unsure),
        conditions={
            name: listed([*always, *(each.describe() for each in condition.advice(bundle))])
            or "no advice"
            for name, condition in task.conditions.items()
        },
        extras=list(_extras(task, sample)),
    )


def describe_outcome(kind: TaskKind, *, unsure: bool) -> str:
    no_idea = ", with “no idea” counted as wrong" if unsure else ""
    return f"{kind.main_outcome}, the share of answers that {kind.scoring}{no_idea}"


def describe_strata(sample: Sample) -> str:
    """A sentence on the labels behind TP, FN, TN and FP. Other strata are named by theirs."""
    if sample.bundle.group_sets or len(sample.labels) != 2:
        return ""
    yes, no = sample.labels
    pairs = zip(BINARY_STRATA, [(yes, yes), (yes, no), (no, no), (no, yes)], strict=True)
    meanings = [
        f"{name} is “{truth}” predicted as “{prediction}”"
        for name, (truth, prediction) in pairs
        if name in sample.strata
    ]
    return f"{listed(meanings)}." if meanings else ""


def describe_exclusion(design: Design) -> list[str]:
    """Each rule that can exclude someone who finishes. It completes "Excluded for …"."""
    checks, allowed = len(design.checks), design.exclusion.max_failed_checks
    some = f"more than {allowed}" if allowed else "any"
    failing = "the attention check" if checks == 1 else f"{some} of the {checks} attention checks"
    flags = describe_flags(design.exclusion)
    return [f"failing {failing}"] * (allowed < checks) + [
        flags[flag] for flag in flags if flag in design.exclusion.flags
    ]


def _extras(task: Task, sample: Sample) -> Iterator[str]:
    if task.practice:
        # Practice keeps to the first set of groups, which may have too few items to spare.
        spare = [item.truth for item in sample.bundle.items if item.id in sample.spare]
        sets = sample.bundle.group_sets.values()
        short = any(sum(truth in groups for truth in spare) < task.practice for groups in sets)
        yield f"{'up to ' * short}{counted(task.practice, 'unscored practice trial')} with feedback"
    advised = [name for name, condition in task.conditions.items() if condition.gives_advice]
    if task.answer_first and advised:
        but = f" other than {task.variant.always_shows}" if task.variant.always_shows else ""
        where = "" if len(advised) == len(task.conditions) else f" (under {listed(advised)})"
        yield f"a first answer to each scored item before any advice{but}{where}"
    if task.confidence:
        yield "a five-point rating of confidence for each item"
    if task.rate_conditions:
        yield "a five-point rating with an optional comment after each condition"
