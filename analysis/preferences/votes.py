"""A comparison's answers as arrays, each seen from the earlier of its two methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.layout import Floats, Ints
from protostudy.bundle import TIE


@dataclass(frozen=True)
class Votes:
    participant: Ints
    item: Ints
    stratum: Ints
    a: Ints
    b: Ints
    """The methods' places in the report's order, with a before b."""
    score: Floats
    """1 where a won, 0 where b won, and a half for a tie. Simulations have a column a run."""
    side: Floats
    """1 where a was on the left, and −1 where it was on the right."""
    longer: Floats
    """1 where a's text was longer, −1 where it was shorter, and otherwise 0."""
    graded: Floats
    """Points from the middle of the scale towards a, or NaN."""
    units: tuple[str, ...]
    """`participant` and `item`, less either of which the whole task has only one."""
    reach: float = np.nan
    """From the middle of a graded scale to either end."""

    @classmethod
    def of(
        cls, answers: pd.DataFrame, methods: Sequence[str], points: int | None = None
    ) -> "Votes":
        """Of answers that are all `choices`."""
        places = {name: place for place, name in enumerate(methods)}
        left, right = (answers[side].map(places).to_numpy(np.intp) for side in ("left", "right"))
        won, lost = ((answers["response"] == answers[s]).to_numpy(float) for s in ("left", "right"))
        side, rating = np.where(left < right, 1.0, -1.0), answers["rating"].to_numpy(float)
        gap = (answers["left_length"] - answers["right_length"]).to_numpy(float)
        middle = (points + 1) / 2 if points else _middle(rating, won - lost)
        return cls(
            **{name: pd.factorize(answers[name])[0] for name in ("participant", "item", "stratum")},
            a=np.minimum(left, right),
            b=np.maximum(left, right),
            score=0.5 + side * (won - lost) / 2,
            side=side,
            longer=side * np.sign(np.nan_to_num(gap)),
            graded=side * (middle - rating),
            units=tuple(name for name in ("participant", "item") if answers[name].nunique() > 1),
            reach=middle - 1,
        )

    def __len__(self) -> int:
        return len(self.a)

    def where(self, rows: np.ndarray) -> "Votes":
        arrays: dict[str, Any] = {
            name: own[rows] for name, own in vars(self).items() if isinstance(own, np.ndarray)
        }
        return replace(self, **arrays)

    @property
    def pair(self) -> Ints:
        return np.unique(self.a * (self.b.max() + 1) + self.b, return_inverse=True)[1]

    def by_pair(self) -> Iterator["Votes"]:
        pair = self.pair
        return map(
            self.where, np.split(pair.argsort(kind="stable"), np.bincount(pair).cumsum()[:-1])
        )


def choices(answers: pd.DataFrame, methods: Sequence[str]) -> pd.DataFrame:
    """The answers that choose between two different methods, or tie them."""
    left, right, response = answers["left"], answers["right"], answers["response"]
    chosen = (response == left) | (response == right) | (response == TIE)
    return answers[chosen & left.isin(methods) & right.isin(methods) & (left != right)]


def _middle(rating: Floats, for_left: Floats) -> float:
    """The point of a tie or, without one, halfway between the mildest answers for each side."""
    left, tied, right = (rating[(for_left == n) & np.isfinite(rating)] for n in (1, 0, -1))
    if len(tied):
        return float(np.median(tied))
    return (left.max() + right.min()) / 2 if len(left) and len(right) else np.nan
