"""An edited text is more or less far from its draft."""

from typing import Any

from rapidfuzz.distance import LCSseq, Levenshtein

from protostudy.helpers.words import split_words
from protostudy.scorers.base import Score, Scorer


class EditDistance(Scorer):
    heading = "Mean edit distance, in words"
    columns = {
        "draft": "The text that was given to edit.",
        "edit_distance": "The fewest words to insert, delete or replace to get from the draft to "
        "the response. In scripts without spaces, each letter counts as a word.",
        "words_kept": "The share of the draft's words that the response has in their order.",
        "first_edit_distance": "For answer-first trials, the edit distance before the advice.",
    }
    texts = ("draft",)
    score_column = "edit_distance"
    target_column = "draft"

    def score(self, response: Any, target: str) -> Score:
        return Score(Levenshtein.distance(split_words(target), split_words(str(response))))

    def export(self, response: Any, target: str) -> dict[str, object]:
        draft, edited = split_words(target), split_words(str(response))
        kept = round(LCSseq.similarity(draft, edited) / len(draft), 6) if draft else None
        distance = Levenshtein.distance(draft, edited)
        return {"draft": target, "edit_distance": distance, "words_kept": kept}

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return (
            "the edit distance, the fewest words to insert, delete or replace to get from the "
            "draft to the edited text (Levenshtein distance)"
        )
