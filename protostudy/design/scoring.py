"""What an answer means, and whose answers are usable."""

from dataclasses import dataclass
from typing import TypeVar

from protostudy.design import Exclusion, Flag
from protostudy.formats.bundle import UNSURE

T = TypeVar("T")

BINARY_STRATA = ("TP", "FN", "TN", "FP")


def rating_to_response(rating: int, positive: str, negative: str) -> str:
    """The five-point scale runs from 1, definitely not, to 5, definitely."""
    return positive if rating > 3 else negative if rating < 3 else UNSURE


def right_answer(kind: str, truth: T, prediction: T) -> T:
    """What a response is scored against. "No idea" equals neither, so it is always wrong."""
    return prediction if kind == "simulation" else truth


def stratum(truth: str, prediction: str | None, positive: str | None) -> str:
    """TP, FN, TN or FP where one of two labels is positive; else class × model right or wrong."""
    if prediction is None:
        return truth
    if positive is None:
        return f"{truth} {'right' if prediction == truth else 'wrong'}"
    return ("T" if prediction == truth else "F") + ("P" if prediction == positive else "N")


@dataclass(frozen=True)
class Conduct:
    """How a participant went about the task, in counts only."""

    failed_checks: int = 0
    median_seconds: float | None = None
    identical: bool = False
    tab_leaves: int = 0
    pastes: int = 0
    automated: bool = False


# People glance away now and then; one or two absences say nothing.
TAB_LEAVES_TO_FLAG = 3


def flags(conduct: Conduct, rules: Exclusion) -> list[Flag]:
    seconds = conduct.median_seconds
    raised: dict[Flag, bool] = {
        "speeding": seconds is not None and seconds < rules.speeding_seconds,
        "identical": conduct.identical,
        "left_tab": conduct.tab_leaves >= TAB_LEAVES_TO_FLAG,
        "pasted": conduct.pastes > 0,
        "automated": conduct.automated,
    }
    return [flag for flag, is_raised in raised.items() if is_raised]


def exclusion_reason(conduct: Conduct, rules: Exclusion) -> str | None:
    """Why the rules exclude someone who finished, or None if their answers are usable."""
    if conduct.failed_checks > rules.max_failed_checks:
        return "failed attention checks"
    return next((f"flagged: {flag}" for flag in flags(conduct, rules) if flag in rules.flags), None)
