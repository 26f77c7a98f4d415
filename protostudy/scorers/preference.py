"""A preference has no score by itself. The report gives each pair of methods' win rate."""

from protostudy.scorers.base import Scorer


class WinRates(Scorer):
    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return (
            "preference, the share of each pair’s comparisons that a method wins, with any tie "
            "counted as half a win"
        )
