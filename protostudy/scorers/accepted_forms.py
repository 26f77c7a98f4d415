"""A typed answer is right if it is one of the truth's forms, which are separated by |."""

import re
from collections.abc import Sequence
from typing import Any
from unicodedata import category, normalize

from protostudy.bundle import Item
from protostudy.scorers.base import Score
from protostudy.scorers.right_or_wrong import RightOrWrong

# Phones curl quotation marks by themselves.
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
# 1 1/2 is not 11/2.
_IDLE_SPACE = re.compile(r"(?<!\d) | (?!\d)")


class AcceptedForms(RightOrWrong):
    has_classes = False
    feedback_words = ("feedback_right", "feedback_wrong")
    fills = ("correct",)
    score_column = "correct"
    columns = {
        "first_correct": "For answer-first trials, 1 if a typed first answer is right.",
        "agrees": "1 if a typed response matches the model's answer, or both are right.",
        "first_agrees": "For answer-first trials, the same for the first answer.",
        "changed": "For answer-first trials, 1 if the two typed answers differ, and one is wrong.",
    }

    def score(self, response: Any, target: str) -> Score:
        right = self.matches(str(response), target)
        return Score(float(right), right)

    def matches(self, label: str, truth: str) -> bool:
        return comparable(label) in map(comparable, [truth, *_forms(truth)])

    def export(self, response: Any, target: str) -> dict[str, object]:
        return {"correct": self.matches(str(response), target)}

    def compare(
        self, response: Any, first: Any, target: str, prediction: str | None
    ) -> dict[str, object]:
        def same(one: str | None, other: str | None) -> bool | None:
            if not (one and other):
                return None
            both_right = self.matches(one, target) and self.matches(other, target)
            return both_right or comparable(one) == comparable(other)

        return {
            "agrees": same(response, prediction),
            "first_agrees": same(first, prediction),
            "changed": not same(first, response) if first else None,
        }

    def options(self, responses: Sequence[str]) -> Sequence[str]:
        return ()

    def stratum(self, item: Item) -> str:
        if item.prediction is None:
            return "all"
        return "model right" if self.matches(item.prediction, item.truth) else "model wrong"

    def right_answer(self, target: str) -> str:
        return next(iter(_forms(target)), target)

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return (
            f"{outcome}, the share of answers that match an accepted form of the right answer, "
            "whatever their case, spacing, Unicode form or final full stop"
        )


def comparable(text: str) -> str:
    """Equal for two ways to type one answer."""
    folded = normalize("NFKC", normalize("NFKC", text).casefold()).translate(_STRAIGHT)
    visible = "".join(sign for sign in folded if category(sign) != "Cf")
    tight = _IDLE_SPACE.sub("", " ".join(visible.split()))
    return tight.removesuffix(".").removesuffix("。") or tight


def _forms(truth: str) -> list[str]:
    return list(filter(None, map(str.strip, truth.split("|"))))
