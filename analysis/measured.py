"""One outcome under one condition, as every test gets it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from analysis.layout import Floats, Layout, Scores

T = TypeVar("T")


@dataclass(frozen=True)
class Measured:
    layout: Layout
    scores: Scores
    draws: Floats
    """Its mean in each bootstrap draw."""
    _derived: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def mean(self) -> float:
        return float(self.scores.values.mean())

    @cached_property
    def participants(self) -> int:
        return len(np.unique(self.layout.participant[self.scores.rows]))

    def once(self, derive: Callable[[Layout, Scores], T]) -> T:
        """What a test works out from a condition, kept for all of its contrasts."""
        if derive not in self._derived:
            self._derived[derive] = derive(self.layout, self.scores)
        found: T = self._derived[derive]
        return found
