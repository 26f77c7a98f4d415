"""The server does not judge the response. The study's `outcomes.py` or its codes can."""

from protostudy.scorers.base import Scorer


class Unscored(Scorer):
    no_bonus = "These answers are not scored."
    feedback_words = ("feedback_unscored",)

    def main_outcome(self, of_kind: str) -> None:
        return None

    def describe(self, outcome: str, scoring: str, *, unsure: bool) -> str:
        return (
            "the first that the researchers compute (outcomes.py) or code from these answers "
            "or, if there is none, the time per answer"
        )
