"""A participant's sequence of pages."""

from collections.abc import Iterator, Mapping
from itertools import count
from random import Random
from typing import Literal

from protostudy.design.phases import Phase
from protostudy.design.plans import Arm, plan_parts
from protostudy.design.tasks import Task
from protostudy.sources.base import Share
from study.definition.snapshot import Snapshot
from study.pages.steps import Step

Candidates = Mapping[str, tuple[str, ...]]


def opening_steps(snapshot: Snapshot) -> list[Step]:
    """The pages that everyone meets before an arm is chosen."""
    quiz = Step(page="quiz", number=1, total=snapshot.settings.quiz_tries)
    return [Step(page="instructions"), *([quiz] if snapshot.settings.quiz else [])]


def arm_steps(snapshot: Snapshot, arm: Arm, rng: Random, draw: int = 0) -> list[Step]:
    """The rest of the pages, to the debrief."""
    task, sample = arm.task, snapshot.sample
    # Two participants in turn compare the same items, with the sides swapped.
    shared = Random(f"{snapshot.settings.seed} {arm.name} {draw // 2}")
    parts = plan_parts(arm, sample, rng, shared if task.variant.source.compares_methods else None)
    met = dict.fromkeys(t for part in parts for run in part if run.phase.ask for t in run.trials)
    own_seed = rng.random()
    candidates = {
        name: candidates_under(snapshot, name, [i for c, i in met if c == name], draw, own_seed)
        for name in arm.conditions
    }

    def trial(condition: str, item: str, phase: Phase | None = None) -> Step:
        return Step(
            page="lesson" if phase and not phase.ask else "trial",
            condition=condition,
            item=item,
            groups=candidates[condition].get(item, ()),
            draw=draw,
            phase=phase.name if phase else "",
            reveal=_reveal(task, condition, phase),
        )

    runs = [[[trial(*shown, run.phase) for shown in run.trials] for run in part] for part in parts]
    asked = [run for part in runs for run in part if run[0].page == "trial"]
    # Practice takes turns between the conditions that come first.
    opening = list(dict.fromkeys(step.condition or "" for run in runs[0] for step in run))
    spare = [trial(opening[n % len(opening)], item) for n, item in enumerate(sample.spare)]
    practice = _practice(task, spare, asked[0][0])
    _insert_checks(snapshot, task, asked, spare[task.unscored_items :], candidates, rng)

    steps = _questions(snapshot, "before")
    numbers, total = count(1), sum(map(len, asked))
    for number, part in enumerate(runs, start=1):
        condition = str(part[0][0].condition)
        if task.instructions or task.conditions[condition].instructions or len(runs) > 1:
            steps += [Step(page="briefing", condition=condition, number=number, total=len(runs))]
        steps += practice if number == 1 else []
        for phase, run in zip(task.procedure, part, strict=True):
            if phase.instructions:
                steps += [Step(page="phase", condition=condition, phase=phase.name)]
            for index, step in enumerate(run, start=1):
                counted = (next(numbers), total) if phase.ask else (index, len(run))
                steps += _pages_of(step.replace(number=counted[0], total=counted[1]), task, phase)
        steps += _after_condition(snapshot, task, condition)
    return [*steps, *_questions(snapshot, "after"), Step(page="debrief")]


def candidates_under(
    snapshot: Snapshot, condition: str, scored: list[str], draw: int = 0, own_seed: float = 0
) -> Candidates:
    """`scored` are one participant's items under the condition, and `own_seed` is theirs."""
    settings, sample = snapshot.draw
    share = Share(settings.conditions[condition].methods, scored, sample.spare, draw, settings.seed)
    source = settings.task_of(condition).variant.source
    return source.candidates(sample.bundle, share, Random(own_seed))


def _reveal(task: Task, condition: str, phase: Phase | None) -> str:
    """The timing on a trial's last page."""
    # Practice, which has no phase, must not show advice before a test that is to be without.
    if not (phase or task.procedure[0]).advice:
        return "never"
    return "at_once" if phase and not phase.ask else task.timing(condition).pages[-1][1]


def _pages_of(step: Step, task: Task, phase: Phase) -> Iterator[Step]:
    scored = step.page == "trial"
    if scored and phase.advice:
        for page, reveal in task.timing(str(step.condition)).pages[:-1]:
            yield step.replace(page=page, reveal=reveal)
    yield step
    if scored and phase.feedback:
        yield step.replace(page="feedback")
    due = task.break_every and step.number % task.break_every == 0
    if due and phase.ask and step.number < step.total:
        yield Step(page="pause")


def _questions(snapshot: Snapshot, when: Literal["before", "after"]) -> list[Step]:
    """Scales are nearer to the task than the other questions are."""
    settings = snapshot.settings
    others = [Step(page=when)] * any(question.when == when for question in settings.questions)
    scales = [Step(page=when, scale=scale.name) for scale in settings.scales if scale.when == when]
    return others + scales if when == "before" else scales + others


def _after_condition(snapshot: Snapshot, task: Task, condition: str) -> list[Step]:
    names = [scale.name for scale in snapshot.settings.scales if scale.when == "condition"]
    pages = [*names, *[None] * task.rate_conditions]
    return [Step(page="rating", condition=condition, scale=name) for name in pages]


def _practice(task: Task, spare: list[Step], first_trial: Step) -> list[Step]:
    may_join = task.variant.source.may_join
    chosen = [step for step in spare if may_join(step.groups, first_trial.groups)][: task.practice]
    return [
        step.replace(page=page, number=number, total=len(chosen))
        for number, step in enumerate(chosen, start=1)
        for page in ["practice", *["feedback"] * task.variant.has_truth]
    ]


def _insert_checks(
    snapshot: Snapshot,
    task: Task,
    runs: list[list[Step]],
    spare: list[Step],
    candidates: Mapping[str, Candidates],
    rng: Random,
) -> None:
    """Put each check at random in its own stretch of the trials. It looks like its neighbour."""
    trials = [(run, step) for run in runs for step in run]
    checks, may_join = snapshot.settings.checks, task.variant.source.may_join
    for index, check in enumerate(checks):
        run, neighbour = trials[int((index + rng.random()) * len(trials) / len(checks))]
        if check.kind == "nonsense":
            step = Step(page="statement", condition=neighbour.condition)
        else:
            # With no spare item, the one just answered serves: it can no longer be biased.
            shown = next((s for s in spare if may_join(s.groups, neighbour.groups)), neighbour)
            spare = [other for other in spare if other is not shown]
            step = neighbour.replace(
                page="check",
                item=shown.item,
                groups=candidates[str(neighbour.condition)].get(str(shown.item), ()),
                asked=rng.randrange(60),
                reveal="never" if neighbour.holds_advice else neighbour.reveal,
            )
        run.insert(run.index(neighbour) + 1, step.replace(check=index + 1))
