"""Answers as the two tests see them: who gave each one, on which item, and how it scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]


class NotEstimableError(Exception):
    """The data cannot support a test. The message is a sentence that says why."""


@dataclass(frozen=True)
class Layout:
    """One task's answers. Each field has a code for each answer, counted from 0 with no gaps."""

    participant: Ints
    item: Ints
    condition: Ints
    stratum: Ints
    has_items: bool = True
    """False for a question that is asked once in a condition, such as its rating."""

    @classmethod
    def of(cls, answers: pd.DataFrame, *, has_items: bool = True) -> "Layout":
        names = ("participant", "item", "condition", "stratum")
        codes = {name: pd.factorize(answers[name], sort=True)[0] for name in names}
        return cls(**codes, has_items=has_items)

    @cached_property
    def shares_items(self) -> bool:
        """Whether any two participants answered one item under one condition."""
        return bool(np.bincount(self.item * (self.condition.max() + 1) + self.condition).max() > 1)

    @property
    def arm(self) -> Ints:
        """The groups whose sizes the design fixes: the conditions, unless people meet several.

        The rows of a Latin square count as one, since a row may have a single participant.
        """
        one_condition = np.zeros(self.participant.max() + 1, np.intp)
        one_condition[self.participant] = self.condition
        between = (one_condition[self.participant] == self.condition).all()
        return self.condition if between else np.zeros_like(self.condition)


@dataclass(frozen=True)
class Scores:
    """Some of a layout's answers, scored. Simulations give `values` a column for each run."""

    rows: Ints
    values: Floats
