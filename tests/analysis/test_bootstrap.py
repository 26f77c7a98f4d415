import numpy as np
import pandas as pd
import pytest

from analysis.comparing import resampling
from analysis.comparing.layout import Layout, Scores
from analysis.comparing.resampling import bootstrap_means, two_sided_p

PERSON, ITEM = np.divmod(np.arange(40 * 10), 10)
TABLE = pd.DataFrame(
    {"participant": PERSON, "item": ITEM, "condition": PERSON % 2, "stratum": ITEM % 2}
)
RNG = np.random.default_rng(0)
BY_PERSON, BY_ITEM = RNG.normal(size=40), RNG.normal(size=10)


def means(*values, unit="two-way", draws=20_000):
    samples = [Scores(np.arange(len(TABLE)), np.asarray(y, float)) for y in values]
    return bootstrap_means(Layout.of(TABLE), samples, unit=unit, draws=draws, seed=1)


def stratified_variance(values):
    """Of the mean of a resample within each of two alternating groups."""
    return sum(values[start::2].var() / (len(values) / 2) for start in (0, 1)) / 4


@pytest.mark.parametrize(
    ("unit", "expected"),
    [
        ("two-way", stratified_variance(BY_PERSON) + stratified_variance(BY_ITEM)),
        ("participants", stratified_variance(BY_PERSON)),
        ("answers", stratified_variance(BY_PERSON) / 10 + BY_ITEM.var() / 400),
    ],
)
def test_each_unit_has_the_variance_that_theory_gives(unit, expected):
    draws = means(BY_PERSON[PERSON] + BY_ITEM[ITEM], unit=unit)
    assert draws.var() == pytest.approx(expected, rel=0.04)


def test_arms_and_strata_keep_their_sizes():
    assert (means(TABLE["condition"], TABLE["stratum"], draws=200) == 0.5).all()


def test_draws_depend_on_neither_batches_storage_nor_other_samples(monkeypatch):
    expected = means(BY_PERSON[PERSON] * BY_ITEM[ITEM], draws=700)[0]
    monkeypatch.setattr(resampling, "_WEIGHTS_PER_BATCH", 1000)
    monkeypatch.setattr(resampling, "_PICKS_AT_ONCE", 100)
    monkeypatch.setattr(resampling, "_DENSE_FROM", 2)
    assert means(ITEM, BY_PERSON[PERSON] * BY_ITEM[ITEM], draws=700)[1] == pytest.approx(expected)


def test_p_adds_one_counts_ties_on_both_sides_and_skips_empty_draws():
    assert two_sided_p(np.array([0.0, *[1.0] * 98, np.nan])) == pytest.approx(2 * 2 / 100)
    assert two_sided_p(np.zeros(9)) == 1
