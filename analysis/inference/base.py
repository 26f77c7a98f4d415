"""The interface that every test implements."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from analysis.layout import Floats, Layout, Scores
from analysis.measured import Measured
from analysis.results import Inference, Test
from protostudy.design import AnalysisPlan
from protostudy.helpers.variants import Variant

NO_VARIATION = "The answers do not vary, so their uncertainty cannot be measured."

Plan = AnalysisPlan | Inference
"""A plan, or what the results keep of it."""
Pair = tuple[int, int]
"""The codes of two conditions in a layout."""


class SignificanceTest(Variant, ABC):
    label: ClassVar[str]
    """Completes "Conclusions rest on the …"."""
    has_df: ClassVar[bool] = False

    @abstractmethod
    def compare(self, a: Measured, b: Measured, margin: float | None, alpha: float) -> Test:
        """The test of b − a, and of equivalence within any `margin`; or `NotEstimableError`."""

    @abstractmethod
    def simulate(
        self,
        layout: Layout,
        scores: Mapping[int, Scores],
        pairs: Sequence[Pair],
        plan: Plan,
        rng: np.random.Generator,
    ) -> Floats:
        """For power: a row of p values for each pair, and a column for each simulated study.

        `scores` has each condition's, by its code. Where nothing is estimable, p is 1.
        """

    @abstractmethod
    def describe(self, plan: Plan, *, stratified: bool) -> str:
        """Completes "Conditions are compared by …", in the methods and the preregistration."""

    def caveat(self, layout: Layout) -> str | None:
        """Completes "In the main task, …", where its answers make `describe` untrue."""
        return None

    def title(self, plan: Plan) -> str:
        """Heads its columns of a table."""
        return self.label.capitalize()

    def legend(self, plan: Plan) -> str:
        """Names it in a figure, where there is less room."""
        return self.title(plan)

    def describe_simulation(self, plan: Plan) -> str:
        """Completes "Each size is simulated under the …"."""
        return self.label
