"""The simulated answerer. Its answers test a study's machinery and say nothing about people."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

PARTICIPANT_SD, ITEM_SD, INTERACTION_SD = 0.5, 1.0, 0.5
"""How the log-odds of a right answer vary, where nothing better is known."""

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(21)


@dataclass(frozen=True)
class Answerer:
    """Right answers follow a logistic model in which people and items both differ."""

    participant_sd: float = PARTICIPANT_SD
    item_sd: float = ITEM_SD

    def abilities(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal(0, self.participant_sd, count)

    def eases(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.normal(0, self.item_sd, count)

    def intercept(self, accuracy: float, eases: Floats) -> float:
        """The log-odds that give this mean accuracy over all people, on items of these eases."""
        offsets = eases[:, None] + self.participant_sd * _NODES
        low, high = -30.0, 30.0
        while high - low > 1e-9:
            middle = (low + high) / 2
            mean = np.average(chance(middle + offsets).mean(axis=0), weights=_WEIGHTS)
            low, high = (middle, high) if mean < accuracy else (low, middle)
        return low


def chance(log_odds: Floats | float) -> Floats:
    return np.asarray(1 / (1 + np.exp(-log_odds)))
