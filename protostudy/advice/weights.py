"""A bar for each feature or word, by how strongly it speaks for or against the model's answer."""

from dataclasses import dataclass
from math import floor, log10

from pydantic import Field

from protostudy.advice.base import Advice
from protostudy.bundle import LONGEST_FIELD
from protostudy.helpers.schema import Immutable
from protostudy.trial import Trial, TrialWords


class WeightsWords(TrialWords):
    weights: str = "What the model weighed"
    """Heads a panel of weights."""
    weight_for: str = "For its answer"
    weight_against: str = "Against its answer"


class Weight(Immutable):
    text: str = Field(max_length=LONGEST_FIELD)
    score: float


@dataclass(frozen=True)
class Bar:
    text: str
    number: str
    length: float
    """From −1 to 1, against the item's largest score."""


class Weights(Advice):
    words = WeightsWords
    heading = "weights"
    row = Weight
    most_rows = 60

    def show(self, trial: Trial, candidate: str | None = None) -> list[Bar] | None:
        weights = sorted(self.rows(trial.item, candidate), key=lambda weight: -abs(weight.score))
        largest = self.largest_score(trial) or 1
        return [Bar(w.text, _signed(w.score, largest), w.score / largest) for w in weights] or None

    def as_text(self, trial: Trial) -> str:
        return "\n".join(f"- {bar.text}: {bar.number}" for bar in self.show(trial) or ())

    def describe(self) -> str:
        return f"bars of weights from {self.origin}"


def _signed(score: float, largest: float) -> str:
    """To the decimals that give the largest score two digits or more."""
    decimals = max(0, 1 - floor(log10(largest / 2)))
    size = f"{abs(score):.{decimals}f}"
    return size if float(size) == 0 else f"{'+' if score > 0 else '−'}{size}"
