"""How a participant went about the task, and the flags that this raises."""

from dataclasses import dataclass
from typing import Any

from protostudy.design import Exclusion, Flag


@dataclass(frozen=True)
class Conduct:
    """Counts only, and never content."""

    failed_checks: int = 0
    median_seconds: float | None = None
    identical: bool = False
    tab_leaves: int = 0
    pastes: int = 0
    automated: bool = False


FEWEST_IDENTICAL = 5
# People glance away now and then; one or two absences say nothing.
_TAB_LEAVES_TO_FLAG = 3


def flag_tests(conduct: Any, rules: Exclusion) -> dict[Flag, Any]:
    """Whether each flag is raised. Given the columns of a `Conduct`, it answers in SQL."""
    return {
        "speeding": conduct.median_seconds is not None
        and conduct.median_seconds < rules.speeding_seconds,
        "identical": conduct.identical,
        "left_tab": conduct.tab_leaves >= _TAB_LEAVES_TO_FLAG,
        "pasted": conduct.pastes > 0,
        "automated": conduct.automated,
    }


def flags(conduct: Conduct, rules: Exclusion) -> list[Flag]:
    return [flag for flag, raised in flag_tests(conduct, rules).items() if raised]


def describe_flags(rules: Exclusion) -> dict[Flag, str]:
    """What raises each flag. It completes "Flagged for …"."""
    return {
        "speeding": f"a median time under {rules.speeding_seconds:g} s a trial",
        "identical": f"the same answer on all of {FEWEST_IDENTICAL} or more trials",
        "left_tab": f"leaving the tab {_TAB_LEAVES_TO_FLAG} times or more",
        "pasted": "pasting anything",
        "automated": "a browser that says it is automated",
    }
