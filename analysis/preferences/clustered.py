"""The uncertainty of a linear estimate, with answers clustered by participant and by item.

The crossed test loses most of its power where few people meet an item with the same pair. This
does not, and it takes any regression, so win rates, leans and strengths all use it. One call serves
a whole column of simulated studies.
"""

from typing import Any

import numpy as np
from scipy import sparse, special

from analysis.comparing.layout import Floats, Ints, NotEstimableError, crossing
from analysis.fitting.ratios import TRatio
from analysis.preferences.votes import Votes

Basis = sparse.csr_array | Floats

FEWEST_ANSWERS = 10
FEW_ANSWERS = f"It rests on fewer than {FEWEST_ANSWERS} answers."

_FEWEST_DF = 1.8
"""That of three units of nearly equal weight."""
_CAUTION = 1.5
"""1 is Bell and McCaffrey's correction, too bold for a handful of units, and 2 the jackknife's."""
_MOST_UNMEASURED = 0.1
_NEGLIGIBLE = 1e-9


def clustered(
    votes: Votes, estimate: Floats, weights: Floats, basis: Basis, residuals: Floats
) -> TRatio:
    """For an estimate whose error is Σ weight × the answer's error.

    `basis` has orthonormal columns that span the fit, which left `residuals`, a column a run.
    """
    if len(votes) < FEWEST_ANSWERS:
        raise NotEstimableError(FEW_ANSWERS)
    if not votes.units:
        raise NotEstimableError("It rests on one participant and one item.")
    units = [getattr(votes, name) for name in votes.units]
    parts = [_part(unit, weights, basis, residuals) for unit in units]
    for name, (_, df) in zip(votes.units, parts, strict=True):
        if df < _FEWEST_DF:
            raise NotEstimableError(f"It rests on too few {name}s.")
    variances = [variance for variance, _ in parts]
    # Each part includes the noise of single answers, which must count once.
    noise, _ = _part(crossing(*units), weights, basis, residuals)
    variance = np.max([np.sum(variances, axis=0) - noise * (len(units) - 1), *variances], axis=0)
    spread = np.sum([own**2 / df for own, df in parts], axis=0)
    fewest, most = min(df for _, df in parts), sum(df for _, df in parts)
    varies = variance > _NEGLIGIBLE**2
    df = np.clip(variance**2 / np.where(varies, spread, 1), fewest, most)
    return TRatio(estimate, np.where(varies, np.sqrt(variance), 0), df)


def means(groups: Ints) -> sparse.csr_array:
    """An orthonormal basis for the groups' means."""
    groups = crossing(groups)
    entries = np.bincount(groups)[groups] ** -0.5
    return sparse.csr_array((entries, groups, np.arange(len(groups) + 1)))


class Share:
    """A share's test against a half and Wilson's interval, on its effective number of answers."""

    def __init__(self, ratio: TRatio) -> None:
        self.estimate, self.se, self.df = (
            np.clip(ratio.estimate, 0, 1).round(12),
            ratio.se,
            ratio.df,
        )
        spread = self.estimate * (1 - self.estimate)
        measured = (spread > 0) & (ratio.se > 0)
        # Where nothing varies, each of the fewer of people and items counts as a single answer.
        self._size = np.where(measured, spread / np.where(measured, ratio.se, 1) ** 2, ratio.df + 1)

    @property
    def p(self) -> Floats:
        return TRatio(self.estimate - 0.5, 0.5 / np.sqrt(self._size), self.df).p

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        pull = special.stdtrit(self.df, 1 - alpha / 2) ** 2 / self._size
        middle = self.estimate + pull / 2
        reach = np.sqrt(pull * self.estimate * (1 - self.estimate) + pull**2 / 4)
        return (middle - reach) / (1 + pull), (middle + reach) / (1 + pull)


def _part(units: Ints, weights: Floats, basis: Basis, residuals: Floats) -> tuple[Floats, float]:
    """The variance with answers clustered by one kind of unit, and its degrees of freedom."""
    units = crossing(units)
    adder = sparse.csr_array((weights, (units, np.arange(len(units)))))
    links: Any = adder @ basis
    whole = np.bincount(units, weights**2)
    # The fit absorbs a part of each unit's error, and all of it where the unit is fitted alone.
    kept = whole - (links * links).sum(axis=1)
    seen = kept > _NEGLIGIBLE * whole.max()
    scale = np.where(seen, whole / np.where(seen, kept, 1), 0)
    variance = scale**_CAUTION @ np.asarray(adder @ residuals) ** 2
    if whole[seen].sum() < (1 - _MOST_UNMEASURED) * whole.sum():
        return variance, 0
    # Bell and McCaffrey's tr(G)² / tr(G²), for G = diag(whole) − links linksᵀ, scaled.
    gram = links.T @ (links * scale[:, None])
    square = scale**2 @ (2 * whole * kept - whole**2) + (gram * gram).sum()
    return variance, float((scale @ kept) ** 2 / square)
