"""Marked words overlap more or less with those of a reference."""

from typing import Any, ClassVar

from protostudy.helpers.marking import Marking
from protostudy.scorers.base import Score
from protostudy.scorers.marked import Marked


class Overlap(Marked):
    heading = "Overlap with the reference (F1)"
    feedback_words = ("feedback_spans",)
    columns: ClassVar = Marked.columns | {
        "reference": "The words of the reference, with | between spans. A word is in it if any of "
        "its characters is.",
        "overlap": "The F1 score of the marked words against the reference. It is 1 if both have "
        "no words, and 0 if only one has none.",
        "precision": "The share of the marked words that are in the reference. Empty if none was "
        "marked.",
        "recall": "The share of the reference's words that were marked. Empty if it has none.",
        "first_overlap": "For answer-first trials, the overlap before the advice.",
    }
    texts = (*Marked.texts, "reference")
    score_column = "overlap"

    def score(self, response: Any, target: str) -> Score:
        assert isinstance(target, Marking)
        marked, reference = target.text.touched(response), target.reference
        total = len(marked) + len(reference)
        return Score(2 * len(marked & reference) / total if total else 1.0)

    def export(self, response: Any, target: str) -> dict[str, object]:
        if not isinstance(target, Marking):
            return {}
        marked, reference = target.text.touched(response), target.reference
        shared = len(marked & reference)
        return super().export(response, target) | {
            "reference": " | ".join(target.text.phrases(reference)),
            "overlap": round(self.score(response, target).value, 6),
            "precision": round(shared / len(marked), 6) if marked else None,
            "recall": round(shared / len(reference), 6) if reference else None,
        }

    def right_answer(self, target: str) -> str:
        assert isinstance(target, Marking)
        return target.in_words

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return (
            "the overlap, the F1 score of the marked words against those of the reference, which "
            "is 1 where neither has any"
        )
