"""An opinion that is a point on a scale, or a number, is its own score."""

from typing import Any

from protostudy.scorers.base import Score, Scorer


class MeanRating(Scorer):
    heading = "Mean rating"
    fills = ("rating",)

    def score(self, response: Any, target: str) -> Score:
        return Score(float(response))

    def export(self, response: Any, target: str) -> dict[str, object]:
        return {"rating": response}

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return "the mean rating"
