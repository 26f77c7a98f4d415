"""A study in words. The methods, preregistration, ethics document and codebook all use these."""

from collections.abc import Iterator
from dataclasses import dataclass

from protostudy.advice.base import Setup
from protostudy.design.flags import describe_flags
from protostudy.design.phases import Phase
from protostudy.design.questions import Scale
from protostudy.design.sample import Sample
from protostudy.design.settings import Design
from protostudy.design.tasks import Task
from protostudy.helpers.text import counted, listed, some_of
from protostudy.sources.base import BINARY_STRATA

ABOUT_PROMPTS = "Each text is as it was written. A name in double braces stands for its value."


@dataclass(frozen=True)
class TaskDescription:
    """Phrases without a tense, since one document looks back and the others ahead."""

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
    assignment: str
    """Completes "Conditions vary …"."""


def describe_task(task: Task, sample: Sample) -> TaskDescription:
    kind, answer = task.variant, task.answer_format(sample.bundle)
    return TaskDescription(
        answers=answer.describe(),
        columns=answer.columns(task.variant.responses(sample.labels)),
        outcome=task.scorer.describe(kind.main_outcome, kind.scoring, unsure=answer.offers_unsure)
        + f", in the phase “{task.last_test.name}”" * (len(task.scored_phases) > 1),
        conditions={name: _condition(task, name, sample) for name in task.conditions},
        extras=list(_extras(task, sample)),
        assignment=_assignment(task),
    )


def describe_setups(design: Design, sample: Sample) -> list[Setup]:
    """Each live panel, and each method that a prompt wrote and that is shown or quoted."""
    shown = (each for own in design.conditions.values() for each in own.advice(sample.bundle))
    setups = (each.setup() for panel in shown for each in (panel, *panel.quoted.values()))
    return list({setup.name: setup for setup in setups if setup}.values())


def describe_scale(scale: Scale) -> str:
    """Completes "Participants answer …"."""
    when = "after each condition" if scale.when == "condition" else f"{scale.when} the task"
    reversal = f", {len(set(scale.reversed))} reversed" if scale.reversed else ""
    statements = counted(len(scale.statements), "statement")
    return f"the scale “{scale.name}” {when} ({statements}{reversal}; {len(scale.options)} points)"


def describe_strata(sample: Sample) -> str:
    """A sentence on the labels behind TP, FN, TN and FP. Other strata are named by theirs."""
    if len(sample.labels) != 2:
        return ""
    yes, no = sample.labels
    pairs = zip(BINARY_STRATA, [(yes, yes), (yes, no), (no, no), (no, yes)], strict=True)
    meanings = [
        f"{name} is “{truth}” predicted as “{prediction}”"
        for name, (truth, prediction) in pairs
        if name in sample.strata
    ]
    others = sample.bundle.further_models()
    whose = f", by the main model and not by {some_of(others)}" * bool(others)
    if sample.model:
        whose = f", by model “{sample.model}”"
    return f"{listed(meanings)}{whose}." if meanings else ""


def describe_exclusion(design: Design) -> list[str]:
    """Each rule that can exclude someone who finishes. It completes "Excluded for …"."""
    checks, allowed = len(design.checks), design.exclusion.max_failed_checks
    some = f"more than {allowed}" if allowed else "any"
    failing = "the attention check" if checks == 1 else f"{some} of the {checks} attention checks"
    flags = describe_flags(design)
    return [f"failing {failing}"] * (allowed < checks) + [
        flags[flag] for flag in flags if flag in design.exclusion.flags
    ]


def _condition(task: Task, name: str, sample: Sample) -> str:
    own = task.conditions[name]
    advice = [each.describe() for each in own.advice(sample.bundle)]
    panels = [*filter(None, [task.variant.always_shows]), *advice]
    timing = None if _all_answer_first(task) else task.timing(name).describe(own)
    held = "that advice" if len(panels) == len(advice) else "all but the first"
    notes = [
        timing and f"with {held} shown {timing}",
        own.model and f"using model “{own.model}”",
        own.bonus_per_correct and f"with its own bonus of {own.bonus_per_correct} if right",
    ]
    shown = task.variant.source.advice_phrase.format(listed(panels) or "no advice")
    return ", ".join([shown, *map(str, filter(None, notes))])


def _all_answer_first(task: Task) -> list[str]:
    """The conditions with advice, if each asks for a first answer. One sentence covers them."""
    advised = [name for name, condition in task.conditions.items() if condition.gives_advice]
    return advised if all("first_response" in task.timing(n).columns for n in advised) else []


def _assignment(task: Task) -> str:
    how = "between subjects, assigned at random"
    if task.design != "between":
        order = ", with their trials interleaved at random" * (task.order == "interleaved")
        how = f"within subjects, in a balanced Latin square{order}"
    if task.design == "mixed":
        between = [factor for factor in task.factors if factor not in task.within]
        how = f"in {listed(between)} between subjects, and in {listed(task.within)} {how}"
    return how


def _phase(phase: Phase, task: Task) -> str:
    items = counted(phase.count, "new item") if phase.count else f"the items of “{phase.items_of}”"
    whose = "the model’s" if task.variant.model_role == "target" else "their right"
    answer = "" if phase.ask else f", shown with {whose} answers"
    advice = f", {'with the condition’s' if phase.advice else 'without'} advice"
    return f"“{phase.name}” ({items}{answer}{advice}{', and feedback on each' * phase.feedback})"


def _extras(task: Task, sample: Sample) -> Iterator[str]:
    if factors := task.factors:
        each = [f"{factor} ({', '.join(levels)})" for factor, levels in factors.items()]
        yield f"the factor{'s' * (len(each) > 1)} {' × '.join(each)}"
    if task.phases:
        phases = ", then ".join(_phase(phase, task) for phase in task.phases)
        yield f"the phase{'s' * (len(task.phases) > 1)} {phases}"
    if task.practice:
        spare = [item for item in sample.bundle.items if item.id in sample.spare]
        short = task.variant.source.fewest_spare(spare, sample.bundle) < task.practice
        trials = counted(task.practice, "unscored practice trial")
        yield f"{'up to ' * short}{trials}{' with feedback' * task.variant.has_truth}"
    if advised := _all_answer_first(task):
        but = f" other than {task.variant.always_shows}" if task.variant.always_shows else ""
        where = "" if len(advised) == len(task.conditions) else f" (under {listed(advised)})"
        items = "each item that has advice," if task.phases else "each scored item"
        yield f"a first answer to {items} before any advice{but}{where}"
    if task.confidence:
        yield "a five-point rating of confidence for each item"
    for question in task.questions:
        yield f"the question “{question.question}” for each item"
    if task.rate_conditions:
        yield "a five-point rating with an optional comment after each condition"
