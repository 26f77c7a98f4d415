"""Bradley and Terry's model: the log-odds of a win are the difference of two strengths."""

from collections.abc import Iterator

import numpy as np
from scipy import special
from scipy.sparse.csgraph import connected_components

from analysis.comparing.layout import Floats, Ints, NotEstimableError, crossing
from analysis.fitting.ratios import TRatio
from analysis.preferences.clustered import FEW_ANSWERS, FEWEST_ANSWERS, clustered
from analysis.preferences.votes import Votes

_WIDEST = 8
"""In log-odds, as from a win rate of 2% to one of 98%."""


def groups(votes: Votes) -> Iterator[Ints]:
    """The sets of methods whose strengths are a finite distance apart, the largest first.

    In such a set, a chain of wins or ties leads from each method to every other (Ford, 1957).
    """
    over = np.zeros((votes.b.max() + 1,) * 2, bool)
    over[votes.a[votes.score > 0], votes.b[votes.score > 0]] = True
    over[votes.b[votes.score < 1], votes.a[votes.score < 1]] = True
    part = crossing(connected_components(over, connection="strong")[1].astype(np.intp))
    sizes = np.bincount(part)
    largest_first = np.argsort(-sizes, kind="stable")
    return (np.flatnonzero(part == each) for each in largest_first if sizes[each] > 1)


class BradleyTerry:
    """A fit to the answers within one of the `groups`, with a term for being on the left."""

    def __init__(self, votes: Votes, members: Ints) -> None:
        votes = self._votes = votes.where(np.isin(votes.a, members) & np.isin(votes.b, members))
        self._answers = np.bincount(np.append(votes.a, votes.b))[members]
        # The last strength is minus the sum of the others.
        self._coding = np.vstack([np.eye(len(members) - 1), -np.ones(len(members) - 1)])
        # Answers with the same methods on the same sides are one row of the fit.
        cell = crossing(votes.pair, (votes.side > 0).astype(np.intp))
        _, first, counts = np.unique(cell, return_index=True, return_counts=True)
        a, b = (self._coding[np.searchsorted(members, own[first])] for own in (votes.a, votes.b))
        design = np.column_stack([a - b, votes.side[first]])
        self.side_adjusted = bool(np.linalg.matrix_rank(design) == len(members))
        # One imagined tie between equals keeps the side's term finite, and zero if it is unknown.
        design = np.vstack([design, np.eye(len(members))[-1]])
        counts, wins = np.append(counts, 1), np.append(np.bincount(cell, votes.score), 0.5)
        coefficients = _logistic(design, wins, counts - wins)
        self.strengths = self._coding @ coefficients[:-1]

        # Near the fit, the estimates are those of weighted least squares.
        chance = special.expit(design @ coefficients)
        sd = np.sqrt(chance * (1 - chance))
        design *= sd[:, None]
        root = np.linalg.inv(np.linalg.cholesky(design.T @ (counts[:, None] * design))).T
        self._basis = (design @ root)[cell]
        self._directions = self._coding @ root[:-1]
        self._residuals = ((votes.score - chance[cell]) / sd[cell])[:, None]

    def ratio(self, member: int) -> TRatio:
        if self._answers[member] < FEWEST_ANSWERS:
            raise NotEstimableError(FEW_ANSWERS)
        weights, estimate = self._basis @ self._directions[member], self.strengths[[member]]
        ratio = clustered(self._votes, estimate, weights, self._basis, self._residuals)
        if np.ptp(ratio.interval(0.05)) > _WIDEST:
            raise NotEstimableError("The answers leave almost any strength possible.")
        return ratio


def _logistic(design: Floats, wins: Floats, losses: Floats) -> Floats:
    from sklearn.linear_model import LogisticRegression  # Slow to load.

    if not (design.T @ (wins - losses)).any():
        return np.zeros(design.shape[1])  # The solver warns if it starts at the answer.
    model = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-10)
    outcomes = np.repeat([1, 0], len(design))
    model.fit(np.vstack([design, design]), outcomes, np.concatenate([wins, losses]))
    return np.asarray(model.coef_[0])
