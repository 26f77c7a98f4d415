"""What a study's analysis plan means. Outcomes and tests are files of `analysis`, so this asks it.

Nothing else in `study` imports `analysis`, and this does so only when asked, since the server
can do without the statistical libraries.
"""

from protostudy.design import AnalysisPlan, Task


def outcome_names(task: Task) -> list[str]:
    """Every outcome that the task measures."""
    from analysis.outcomes import OUTCOMES

    return [
        name for name, found in OUTCOMES.items() if found.suits(task.variant) and found.asked(task)
    ]


def describe_tests(plan: AnalysisPlan, *, stratified: bool = False) -> list[str]:
    """Each test, starting with the plan's own. An unknown one is refused."""
    from analysis.inference import TESTS, find_test

    tests = dict.fromkeys([find_test(plan.test), *TESTS.values()])
    return [test.describe(plan, stratified=stratified) for test in tests]
