"""Win rates, and the leans towards a side and towards the longer text."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from analysis.comparing.layout import Floats, Ints, NotEstimableError
from analysis.fitting.ratios import TRatio
from analysis.preferences.clustered import Share, clustered, means
from analysis.preferences.votes import Votes

_FEWEST_ITEMS_A_STRATUM = 3
_NEGLIGIBLE = 1e-9


def is_stratified(pair: Votes, strata: Ints) -> bool:
    """Whether the task has several strata, and the pair enough items of each to compare them."""
    first = np.unique(pair.item, return_index=True)[1]
    items = np.bincount(pair.stratum[first], minlength=len(strata))
    return len(strata) > 1 and bool(items.min() >= _FEWEST_ITEMS_A_STRATUM)


def mean_of(pair: Votes, values: Floats, strata: Ints) -> TRatio:
    """A pair's mean. `strata` counts the whole task's answers in each stratum."""
    values, count = values.reshape(len(pair), -1), len(pair)
    stratified = is_stratified(pair, strata)
    basis = means(pair.stratum * stratified)
    fitted = basis @ (basis.T @ values)
    ratio = clustered(pair, values.mean(axis=0), np.full(count, 1 / count), basis, values - fitted)
    if not stratified:
        return ratio
    # The design fixes the task's mix of strata, and what a pair gets of it is partly chance.
    excess = 1 / count - (strata / strata.sum() / np.bincount(pair.stratum))[pair.stratum]
    return replace(ratio, se=np.hypot(ratio.se, (excess @ fitted).round(12)))


def win_rate(pair: Votes, strata: Ints) -> Share:
    return Share(mean_of(pair, pair.score, strata))


def lean_to_the_left(votes: Votes) -> Share:
    why = "Each pair of methods was always on the same sides, so a lean would look like a win."
    return _lean(votes, votes.side, means(votes.pair), why)


def lean_to_the_longer(votes: Votes) -> Share:
    """Of votes whose texts all differ in length."""
    basis = means(votes.pair)
    if (side := _beyond(basis, votes.side)) is not None:
        basis = _extended(basis, side)
    why = "Which text was longer followed from its method and side, so their effects look alike."
    return _lean(votes, votes.longer, basis, why)


def _lean(votes: Votes, sign: Floats, controls: sparse.csr_array, why_not: str) -> Share:
    """A half, plus the slope of the score on `sign`.

    The model is linear, so that it stays finite when everyone leans one way. Each pair has its own
    mean, since strengths that fit badly would pass for a lean.
    """
    if (own := _beyond(controls, sign)) is None:
        raise NotEstimableError(why_not)
    scores, basis = votes.score.reshape(len(votes), -1), _extended(controls, own)
    weights, residuals = own / (own @ own), scores - basis @ (basis.T @ scores)
    return Share(clustered(votes, 0.5 + weights @ scores, weights, basis, residuals))


def _beyond(basis: sparse.csr_array, column: Floats) -> Floats | None:
    """What the basis leaves of a column, if anything."""
    left = column - basis @ (basis.T @ column)
    return left if left @ left > _NEGLIGIBLE else None


def _extended(basis: sparse.csr_array, column: Floats) -> sparse.csr_array:
    unit = sparse.csr_array(column[:, None] / np.linalg.norm(column))
    return sparse.csr_array(sparse.hstack([basis, unit]))
