"""An opinion that is a choice has no score. The report gives each option's share."""

from collections.abc import Sequence

from protostudy.scorers.base import Scorer


class Shares(Scorer):
    fills = ("options",)

    def main_outcome(self, of_kind: str) -> str:
        return "share"

    def options(self, responses: Sequence[str]) -> Sequence[str]:
        return responses

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return "the share of answers that choose each option"
