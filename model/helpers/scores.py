"""The score by which classifiers are chosen and compared."""

from collections.abc import Sequence
from typing import Any

from sklearn.metrics import f1_score


def macro_f1(truth: Sequence[Any], predictions: Sequence[Any]) -> float:
    return float(f1_score(truth, predictions, average="macro"))
