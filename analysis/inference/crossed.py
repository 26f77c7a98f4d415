"""The crossed test: a quasi-F test of two means, with participants and items both random.

docs/statistics.md has the formulas, whose symbols the comments here use. Every step is linear in
the scores, so one call tests a whole column of simulated studies. No matrix is ever participants
by participants unless that is the smaller side.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import aslinearoperator, cg

from analysis.inference.base import NO_VARIATION, Pair, Plan, SignificanceTest
from analysis.layout import Floats, Ints, Layout, NotEstimableError, Scores
from analysis.measured import Measured
from analysis.results import Equivalence, Test

_LARGEST_DIRECT_SOLVE = 1_000
_NEGLIGIBLE = 1e-10


class CrossedTest(SignificanceTest):
    rank = 0
    label = "crossed test"
    has_df = True

    def compare(self, a: Measured, b: Measured, margin: float | None, alpha: float) -> Test:
        test = crossed_test(a.once(Summary), b.once(Summary))
        if np.isnan(test.se.item()):
            raise NotEstimableError(NO_VARIATION)

        def ci(outside: float) -> tuple[float, float]:
            low, high = test.interval(outside)
            return low.item(), high.item()

        equivalence = None
        if margin:
            p = max(test.below(-margin).item(), 1 - test.below(margin).item())
            equivalence = Equivalence(margin=margin, ci=ci(2 * alpha), p=p)
        return Test(
            ci=ci(alpha),
            se=test.se.item(),
            df=test.df.item(),
            p=test.p.item(),
            equivalence=equivalence,
        )

    def simulate(
        self,
        layout: Layout,
        scores: Mapping[int, Scores],
        pairs: Sequence[Pair],
        plan: Plan,
        rng: np.random.Generator,
    ) -> Floats:
        summaries = {code: Summary(layout, found) for code, found in scores.items()}

        def p(a: Summary, b: Summary) -> Floats:
            try:
                return np.asarray(np.nan_to_num(crossed_test(a, b).p, nan=1))
            except NotEstimableError:
                return np.ones(len(a.mean))

        return np.array([p(summaries[a], summaries[b]) for a, b in pairs])

    def describe(self, plan: Plan, *, stratified: bool) -> str:
        return (
            "a crossed test, a quasi-F test after Clark (1973) that treats participants and items "
            f"as random{' and strata as fixed' if stratified else ''}, with Protostudy’s own "
            "variance floor and corrections for unbalanced data"
        )

    def caveat(self, layout: Layout) -> str | None:
        people = (layout.participant[layout.condition == c] for c in np.unique(layout.condition))
        if layout.shares_items or not any(map(np.ptp, people)):
            return None
        test = "Welch" if np.array_equal(layout.arm, layout.condition) else "paired"
        return (
            "no two participants answered the same item under one condition, so the crossed test "
            f"was a {test} t test of participants’ means, weighted by their numbers of answers"
        )


@dataclass(frozen=True)
class Crossed:
    """The test of b − a, for each run. `se` and `df` are NaN where the scores do not vary."""

    difference: Floats
    se: Floats
    df: Floats

    def below(self, bound: float) -> Floats:
        """The one-sided p against a true difference of `bound` or less."""
        return np.asarray(special.stdtr(self.df, (bound - self.difference) / self.se))

    @property
    def p(self) -> Floats:
        return np.asarray(2 * special.stdtr(self.df, -np.abs(self.difference) / self.se))

    def interval(self, alpha: float) -> tuple[Floats, Floats]:
        reach = self.se * special.stdtrit(self.df, 1 - alpha / 2)
        return self.difference - reach, self.difference + reach


class _Side:
    """One condition's scores by unit (participant, or item), less the other factor's means."""

    def __init__(self, units: Ints, size: int, others: Ints, scores: Floats) -> None:
        _, others = np.unique(others, return_inverse=True)
        self.total = len(units)  # N
        self.counts = np.bincount(units, minlength=size).astype(float)  # r
        other_counts = np.bincount(others)  # s
        # The product of `links` with its transpose is Z diag(1 / s) Zᵀ.
        shape = (size, len(other_counts))
        self.links = sparse.csr_array((other_counts[others] ** -0.5, (units, others)), shape=shape)
        other_sums = _sums(others, shape[1], scores) / np.sqrt(other_counts)[:, None]
        self.residuals = _sums(units, size, scores) - self.links @ other_sums  # Q
        self.explained = (other_sums**2).sum(axis=0)

    def full_fit(self) -> tuple[Floats, int]:
        """The sum of squares that both factors explain, and the rank of that fit."""
        present = np.flatnonzero(self.counts)
        links, residuals = self.links[present], self.residuals[present]
        diagonal = sparse.diags_array(self.counts[present])
        ends = links.tocoo()
        edges, nodes = (ends.row, len(present) + ends.col), sum(links.shape)
        graph = sparse.coo_array((ends.data, edges), shape=(nodes, nodes))
        parts, part = connected_components(graph, directed=False)
        if len(present) <= _LARGEST_DIRECT_SOLVE:
            # C is singular once for each connected part; adding the part's mean mends that.
            same_part = np.equal.outer(part[: len(present)], part[: len(present)])
            effects = np.linalg.solve((diagonal - links @ links.T).toarray() + same_part, residuals)
        else:
            system = aslinearoperator(diagonal) - aslinearoperator(links) @ aslinearoperator(
                links.T
            )
            effects = np.transpose([cg(system, q, rtol=1e-10, atol=1e-9)[0] for q in residuals.T])
        return self.explained + (effects * residuals).sum(axis=0), nodes - parts


class Summary:
    """What the test needs of one condition, worked out once for all of its contrasts."""

    def __init__(self, layout: Layout, scores: Scores) -> None:
        values = scores.values.reshape(len(scores.rows), -1)
        self.mean = values.mean(axis=0)
        values = values - self.mean
        people, items = layout.participant[scores.rows], layout.item[scores.rows]
        # Items that nobody shares are part of each participant's own noise.
        crossed = layout.has_items and layout.shares_items
        items = items if crossed else np.zeros_like(items)
        self.people = _Side(people, layout.participant.max() + 1, items, values)
        self.items: _Side | None = None
        self.noise, self.noise_df = np.zeros_like(self.mean), 1  # v, and its df
        if not crossed:
            return
        # The design fixes the strata, so items are compared only within them.
        strata = layout.stratum[scores.rows]
        cells, cell = np.unique(people * (strata.max() + 1) + strata, return_inverse=True)
        self.items = smaller = _Side(items, layout.item.max() + 1, cell, values)
        if len(cells) < np.count_nonzero(self.items.counts):
            smaller = _Side(cell, len(cells), items, values)
        explained, rank = smaller.full_fit()
        if df := len(values) - rank:
            left = np.maximum(np.einsum("nr,nr->r", values, values) - explained, 0)
            self.noise, self.noise_df = left / (df * len(values)), df


def crossed_test(a: Summary, b: Summary) -> Crossed:
    too_few = (
        "Too few participants answered the same items to show how participants differ. "
        "`--test bootstrap` does not need that."
    )
    v_p, s_p, k_p = _component(a.people, b.people, too_few)
    if a.items and b.items:
        too_few = "Participants answered too few items of a kind to show how items differ."
        v_i, s_i, k_i = _component(a.items, b.items, too_few)
    else:
        v_i, s_i, k_i = np.zeros_like(v_p), np.zeros_like(v_p), 1.0
    v_r = a.noise + b.noise
    s_r = a.noise**2 / a.noise_df + b.noise**2 / b.noise_df
    k_r = k_p + k_i - 1
    variance = np.max([k_p * v_p + k_i * v_i - k_r * v_r, v_p, v_i], axis=0)
    variance[variance < _NEGLIGIBLE**2] = np.nan
    df = np.maximum(1, variance**2 / (k_p**2 * s_p + k_i**2 * s_i + k_r**2 * s_r))
    return Crossed(b.mean - a.mean, np.sqrt(variance), df)


def _component(a: _Side, b: _Side, too_few: str) -> tuple[Floats, Floats, float]:
    """One factor's share of the variance: V, S and k."""
    gaps = b.residuals / b.total - a.residuals / a.total  # U
    weights = a.counts / a.total**2 + b.counts / b.total**2  # T
    links = sparse.csr_array(sparse.hstack([a.links / a.total, b.links / b.total]))
    membership = (a.counts > 0) + 2 * (b.counts > 0)
    variance, spread, whole_trace = np.zeros(gaps.shape[1]), np.zeros(gaps.shape[1]), 0.0
    for kind in np.unique(membership[membership > 0]):  # A only, B only, both
        group = np.flatnonzero(membership == kind)
        trace, square_trace = _traces(weights[group], links[group])
        if trace < _NEGLIGIBLE * weights[group].sum():
            raise NotEstimableError(too_few)
        part = (gaps[group] ** 2).sum(axis=0) * weights[group].sum() / trace
        variance += part
        spread += part**2 * square_trace / trace**2
        whole_trace += trace
    ideal = sum(side.counts @ side.counts / side.total**2 for side in (a, b))
    actual = sum(_traces(side.counts, side.links)[1] / side.total**2 for side in (a, b))
    return variance, spread, float(ideal / actual * whole_trace / weights.sum())


def _traces(diagonal: Floats, links: sparse.csr_array) -> tuple[float, float]:
    """tr(M) and tr(M²) for M = diag(diagonal) − links linksᵀ."""
    lengths = links.power(2).sum(axis=1)
    cost_by_row = np.square(np.diff(links.indptr), dtype=float).sum()
    cost_by_column = np.square(np.bincount(links.indices), dtype=float).sum()
    gram = links.T @ links if cost_by_row < cost_by_column else links @ links.T
    square = diagonal @ diagonal - 2 * diagonal @ lengths + gram.data @ gram.data
    return float(diagonal.sum() - lengths.sum()), float(square)


def _sums(groups: Ints, size: int, values: Floats) -> Floats:
    count = len(groups)
    adder = sparse.csc_array((np.ones(count), groups, np.arange(count + 1)), shape=(size, count))
    return np.asarray(adder @ values)
