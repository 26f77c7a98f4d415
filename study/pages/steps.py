"""A participant's sequence of pages."""

from random import Random
from typing import Any, Literal

from protostudy.design.plans import Arm, Block, plan_blocks
from protostudy.helpers.schema import Record
from study.definition.snapshot import Snapshot

PageKind = Literal[
    "instructions",
    "quiz",
    "before",
    "briefing",
    "practice",
    "feedback",
    "first",
    "trial",
    "check",
    "statement",
    "pause",
    "rating",
    "after",
    "debrief",
]


class Step(Record):
    """All that is particular to one page of one participant."""

    page: PageKind
    condition: str | None = None
    item: str | None = None
    groups: tuple[str, ...] = ()
    """The trial's candidates, if it has any, in the order shown."""
    draw: int = 0
    """Which of a group's draws of examples is shown, counting round."""
    number: int = 0
    total: int = 0
    """The page's place among its kind, as in "question 3 of 22"."""
    check: int = 0
    """Which of the design's attention checks this is, from 1."""
    asked: int = 0
    """Which option an attention check asks for, counting round."""

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def replace(self, **changes: object) -> "Step":
        return self.model_copy(update=changes)


def opening_steps(snapshot: Snapshot) -> list[Step]:
    """The pages that everyone meets before an arm is chosen."""
    quiz = Step(page="quiz", number=1, total=snapshot.settings.quiz_tries)
    return [Step(page="instructions"), *([quiz] if snapshot.settings.quiz else [])]


def arm_steps(snapshot: Snapshot, arm: Arm, rng: Random, draw: int = 0) -> list[Step]:
    """The rest of the pages, to the debrief."""
    task, settings = arm.task, snapshot.settings
    blocks = plan_blocks(arm, snapshot.sample, rng)
    candidates = task.variant.candidates(snapshot.sample.bundle, rng)

    def trial(block: Block, item: str) -> Step:
        groups = candidates.get(item, ())
        return Step(page="trial", condition=block.condition, item=item, groups=groups, draw=draw)

    runs = [[trial(block, item) for item in block.items] for block in blocks]
    spare = [trial(blocks[0], item) for item in snapshot.sample.spare]
    practice = _practice(spare, runs[0], task.practice)
    _insert_checks(snapshot, runs, spare[task.practice :], rng)

    asked = {question.when for question in settings.questions}
    steps = [Step(page="before")] if "before" in asked else []
    number, total = 0, sum(map(len, runs))
    for part, (block, run) in enumerate(zip(blocks, runs, strict=True), start=1):
        condition = task.conditions[block.condition]
        if task.instructions or condition.instructions or len(blocks) > 1:
            briefing = Step(page="briefing", condition=block.condition)
            steps += [briefing.replace(number=part, total=len(blocks))]
        steps += practice if part == 1 else []
        for step in run:
            number += 1
            step = step.replace(number=number, total=total)
            if step.page == "trial" and task.answer_first and condition.gives_advice:
                steps += [step.replace(page="first")]
            steps += [step]
            if task.break_every and number % task.break_every == 0 and number < total:
                steps += [Step(page="pause")]
        if task.rate_conditions:
            steps += [Step(page="rating", condition=block.condition)]
    steps += [Step(page="after")] if "after" in asked else []
    return [*steps, Step(page="debrief")]


def _practice(spare: list[Step], first_run: list[Step], count: int) -> list[Step]:
    # Practice keeps to the groups that come first, so no set is met under two conditions.
    chosen = [step for step in spare if step.groups == first_run[0].groups][:count]
    return [
        step.replace(page=page, number=number, total=len(chosen))
        for number, step in enumerate(chosen, start=1)
        for page in ("practice", "feedback")
    ]


def _insert_checks(
    snapshot: Snapshot, runs: list[list[Step]], spare: list[Step], rng: Random
) -> None:
    """Place each check at random in its own stretch of the trials, dressed like its neighbour."""
    places = [(run, step) for run in runs for step in run]
    checks = snapshot.settings.checks
    for index, check in enumerate(checks):
        run, neighbour = places[int((index + rng.random()) * len(places) / len(checks))]
        if check.kind == "nonsense":
            step = Step(page="statement", condition=neighbour.condition)
        else:
            # With no spare item, the one just answered serves: it can no longer be biased.
            shown = next((other for other in spare if other.groups == neighbour.groups), neighbour)
            spare = [other for other in spare if other is not shown]
            step = neighbour.replace(page="check", item=shown.item, asked=rng.randrange(60))
        run.insert(run.index(neighbour) + 1, step.replace(check=index + 1))
