"""A response is right if it is the target, and "no idea" is wrong."""

from collections.abc import Sequence
from typing import Any, ClassVar

from protostudy.scorers.base import Score, Scorer


class RightOrWrong(Scorer):
    heading = "Right answers"
    pattern = "{:.1%}"
    no_bonus = None
    has_classes = True
    fills: ClassVar[tuple[str, ...]] = ("correct", "options")
    feedback_words = tuple(
        f"feedback_{word}" for word in ("right", "wrong", "given", "option", "options")
    )

    def score(self, response: Any, target: str) -> Score:
        return Score(float(response == target), response == target)

    def options(self, responses: Sequence[str]) -> Sequence[str]:
        return responses

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        no_idea = ", with “no idea” counted as wrong" if unsure else ""
        return f"{outcome}, the share of answers that {scoring}{no_idea}"

    def feedback(self, score: Score | None, words: Any) -> str:
        return str(words.feedback_right if score and score.correct else words.feedback_wrong)
