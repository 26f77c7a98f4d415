"""The two-way (pigeonhole) bootstrap, as matrix products over batches of draws."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import sparse

from analysis.layout import Floats, Ints, Layout, Scores

Unit = Literal["two-way", "participants", "answers"]

_WEIGHTS_PER_BATCH = 2**19
_FEWEST_DRAWS_PER_BATCH = 16
_DENSE_FROM = 0.2


def bootstrap_means(
    layout: Layout, samples: Sequence[Scores], *, unit: Unit, draws: int, seed: int
) -> Floats:
    """Each sample's mean in each draw, NaN where a draw has none of its answers.

    All samples share the draws, so differences between rows of the result are paired. The draws
    depend on the layout and the seed alone.
    """
    everyone = np.zeros_like(layout.item)
    people, arms = layout.participant, layout.arm
    items, strata = (layout.item, layout.stratum) if unit == "two-way" else (everyone, everyone)
    if unit == "answers":
        people, arms = np.arange(len(people)), layout.condition
    first, second = np.random.default_rng(seed).spawn(2)
    by_person, by_item = _Resampler(people, arms, first), _Resampler(items, strata, second)
    tables = [_Table(people[s.rows], items[s.rows], s.values) for s in samples]

    means = np.empty((len(samples), draws))
    batch = max(_FEWEST_DRAWS_PER_BATCH, _WEIGHTS_PER_BATCH // (by_person.size + by_item.size))
    for start in range(0, draws, batch):
        count = min(batch, draws - start)
        weights = by_person.weights(count), by_item.weights(count)
        for row, table in zip(means, tables, strict=True):
            row[start : start + count] = table.means(*weights)
    return means


def percentile_interval(draws: Floats, alpha: float) -> tuple[float, float]:
    low, high = np.nanquantile(draws, [alpha / 2, 1 - alpha / 2])
    return float(low), float(high)


def tail_share(draws: Floats, bound: float) -> Floats:
    """The share of draws at or below `bound`, with one added to the count and to the total."""
    # Rounding in a sum of logarithms must not break a tie.
    below = (draws <= bound + 1e-12).sum(axis=-1)
    return np.asarray((below + 1) / (np.isfinite(draws).sum(axis=-1) + 1))


def two_sided_p(differences: Floats) -> Floats:
    smaller = np.minimum(tail_share(differences, 0), tail_share(-differences, 0))
    return np.asarray(np.minimum(1, 2 * smaller))


class _Resampler:
    """Draws units with replacement, each from its own group, so that groups keep their sizes."""

    def __init__(self, units: Ints, groups: Ints, rng: np.random.Generator) -> None:
        self.size = int(units.max()) + 1
        group_of = np.zeros(self.size, np.intp)
        group_of[units] = groups
        sizes = np.bincount(group_of)
        self._place = np.argsort(np.argsort(group_of, kind="stable"))
        self._group_size = np.repeat(sizes, sizes).astype(float)
        self._group_start = np.repeat(sizes.cumsum() - sizes, sizes)
        self._rng = rng

    def weights(self, draws: int) -> Floats:
        """How often each unit (row) is picked in each draw (column)."""
        uniform = self._rng.random((draws, self.size))
        uniform *= self._group_size
        picks = uniform.astype(np.intp)
        picks += self._group_start
        picks += self.size * np.arange(draws)[:, None]
        counts = np.bincount(picks.ravel(), minlength=picks.size).reshape(picks.shape)
        return counts.T[self._place].astype(float)


class _Table:
    """One sample's sums and counts by item and participant, stacked for a single product."""

    def __init__(self, people: Ints, items: Ints, values: Floats) -> None:
        self._people, column = np.unique(people, return_inverse=True)
        self._items, row = np.unique(items, return_inverse=True)
        shape = (2 * len(self._items), len(self._people))
        entries = np.concatenate([values, np.ones(len(values))])
        places = np.concatenate([row, row + len(self._items)]), np.tile(column, 2)
        stacked = sparse.csr_array((entries, places), shape=shape)
        self._stacked = (
            stacked.toarray() if len(entries) >= _DENSE_FROM * shape[0] * shape[1] else stacked
        )

    def means(self, by_person: Floats, by_item: Floats) -> Floats:
        weighted = self._stacked @ by_person[self._people]
        halves = weighted.reshape(2, len(self._items), by_person.shape[1])
        sums, counts = np.einsum("hid,id->hd", halves, by_item[self._items])
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / counts)
