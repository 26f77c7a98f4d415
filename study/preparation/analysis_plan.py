"""What a study's analysis plan means. Outcomes and tests are files of `analysis`, so this asks it.

Nothing else in `study` imports `analysis`, and this does so only when asked, since the server
can do without the statistical libraries.
"""

from collections.abc import Iterator
from pathlib import Path

from protostudy.design import AnalysisPlan, Design, Task
from protostudy.design.sample import Sample
from protostudy.errors import UserError, suggest


def outcome_names(task: Task, condition: str, sample: Sample | None) -> list[str]:
    """The outcomes that a condition collects or, with no sample, all that suit its task."""
    from analysis.outcomes import OUTCOMES
    from analysis.outcomes.base import Trials

    trials = sample and Trials(task, condition, sample)
    suited = [outcome for outcome in OUTCOMES.values() if outcome.suits(task.variant)]
    return [outcome.name for outcome in suited if not trials or outcome.asked(trials)]


def uncollected_outcomes(design: Design, sample: Sample | None, file: Path) -> Iterator[UserError]:
    """The planned contrasts that no answer could decide."""
    from analysis.outcomes import OUTCOMES

    tasks = {name: task for task in design.tasks for name in task.conditions}
    for number, contrast in enumerate(design.analysis.contrasts, start=1):
        pair = [name for name in (contrast.a, contrast.b) if name in tasks]
        known = {name: outcome_names(tasks[name], name, sample) for name in pair}
        lacking = [name for name, names in known.items() if contrast.outcome not in names]
        if contrast.outcome and lacking:
            both = [name for name in OUTCOMES if all(name in names for names in known.values())]
            yield UserError(
                f"The condition {lacking[0]!r} collects no outcome {contrast.outcome!r}.",
                file=file,
                place=f"analysis.contrasts[{number}].outcome",
                remedy=f"Change the design, or use one of {', '.join(both)}."
                if contrast.outcome in OUTCOMES
                else suggest(contrast.outcome, both),
            )


def describe_tests(plan: AnalysisPlan, *, stratified: bool = False) -> list[str]:
    """Each test, starting with the plan's own. An unknown one is refused."""
    from analysis.inference import TESTS, find_test

    tests = dict.fromkeys([find_test(plan.test), *TESTS.values()])
    return [test.describe(plan, stratified=stratified) for test in tests]
