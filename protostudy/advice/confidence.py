"""The model's probability for its own answer."""

from protostudy.advice.base import Advice
from protostudy.helpers.text import percent
from protostudy.trial import Trial, TrialWords


class ConfidenceWords(TrialWords):
    model_confidence: str = "The model’s confidence:"
    percent: str = "{{ number }}%"
    """How the model's confidence is written."""


class Confidence(Advice):
    words = ConfidenceWords
    heading = "model_confidence"
    built_in = True
    needs = ("confidence",)

    def show(self, trial: Trial, candidate: str | None = None) -> int:
        return percent(trial.item.confidence or 0)

    def describe(self) -> str:
        return "the model’s confidence"
