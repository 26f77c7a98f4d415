"""Marked words, with nothing to compare them with, are summed up by their share of the text."""

from typing import Any, ClassVar

from protostudy.helpers.marking import Marking
from protostudy.scorers.base import Score, Scorer


class Marked(Scorer):
    heading = "Words marked"
    pattern = "{:.1%}"
    columns: ClassVar = {
        "marked": "The share of the text's words that were marked. A word reaches from space to "
        "space. In scripts without spaces, each letter counts as a word.",
        "marked_words": "How many words were marked.",
        "marked_text": "The marked words, with | between spans.",
        "source_text": "The text that was marked, without any reasoning or the space around it, "
        "and with one character for each line end. The response has each span as [start, end] in "
        "this text's Unicode code points, from 0 and without the end.",
        "first_marked": "For answer-first trials, the share that was marked before the advice.",
        "first_marked_text": "For answer-first trials, the words marked before the advice.",
    }
    texts: ClassVar[tuple[str, ...]] = ("marked_text", "source_text", "first_marked_text")
    score_column = "marked"

    def score(self, response: Any, target: str) -> Score:
        assert isinstance(target, Marking)
        return Score(len(target.text.touched(response)) / len(target.text.words))

    def export(self, response: Any, target: str) -> dict[str, object]:
        """A table's truth has no text, so nothing can be worked out from it."""
        if not isinstance(target, Marking):
            return {}
        marked = target.text.touched(response)
        return {
            "marked": round(len(marked) / len(target.text.words), 6),
            "marked_words": len(marked),
            "marked_text": " | ".join(target.text.phrases(marked)),
            "source_text": target.text.text,
        }

    def main_outcome(self, of_kind: str) -> str:
        return self.name

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return "the share of the text’s words that are marked"
