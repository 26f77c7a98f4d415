"""A task's rows with their scores, split into cells that share their bootstrap draws."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.layout import Layout, Scores
from analysis.measured import Cell, Cells, Measured
from analysis.resampling import bootstrap_means
from protostudy.design import AnalysisPlan


@dataclass(frozen=True)
class Scored:
    """The three tables have one index."""

    rows: pd.DataFrame
    """participant, item, condition, stratum, and the `stage` that tells cells apart."""
    scores: pd.DataFrame
    covariates: pd.DataFrame
    cells: Collection[Cell]
    plan: AnalysisPlan
    has_items: bool = True

    def of(self, outcome: str, *, yes_or_no: bool) -> Cells:
        covariates = self.covariates_of(outcome)
        values = {name: self.covariates[name].to_numpy(float) for name in covariates}
        return Cells(self.measured.get(outcome, {}), yes_or_no, values)

    def covariates_of(self, outcome: str) -> list[str]:
        """No outcome is adjusted for itself."""
        return (
            [name for name in self.covariates.columns if name != outcome]
            if outcome in self.measured
            else []
        )

    @cached_property
    def measured(self) -> dict[str, dict[Cell, Measured]]:
        """For each outcome, the cells in which something measures it."""
        places = self.rows.groupby(["condition", "stage"]).indices
        samples = {
            (outcome, cell): Scores(found, values[found])
            for outcome in self.scores.columns
            for values in [self.scores[outcome].to_numpy(float)]
            for cell in filter(places.__contains__, self.cells)
            for own in [np.asarray(places[cell])]
            if len(found := own[~np.isnan(values[own])])
        }
        if not samples:
            return {}
        layout, plan = Layout.of(self.rows, has_items=self.has_items), self.plan
        draws = bootstrap_means(
            layout, list(samples.values()), unit=plan.unit, draws=plan.draws, seed=plan.seed
        )
        measured: dict[str, dict[Cell, Measured]] = {}
        for ((outcome, cell), sample), means in zip(samples.items(), draws, strict=True):
            measured.setdefault(outcome, {})[cell] = Measured(layout, sample, means)
        return measured
