"""Krippendorff's α, against the examples of his "Computing Krippendorff's Alpha-Reliability"."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.describing.agreement import (
    agreement,
    agreement_methods,
    agreement_sentence,
    agreement_table,
)
from protostudy.design.analysis import AnalysisPlan
from tests.support import before_release

PLAN = AnalysisPlan()
FOUR_OBSERVERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def long(grid):
    """From a row for each rater and a column for each unit."""
    grid = pd.DataFrame(grid).rename_axis("participant")
    return grid.melt(var_name="unit", ignore_index=False).reset_index()


def digits(rows):
    return long([[np.nan if mark == "." else int(mark) for mark in row] for row in rows])


@pytest.mark.parametrize(
    ("level", "alpha"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)]
)
def test_the_published_example_with_missing_data(level, alpha):
    found = agreement(digits(FOUR_OBSERVERS), level, PLAN)
    assert found.alpha == pytest.approx(alpha, abs=5e-4)
    assert (found.raters, found.units, found.ratings) == (4, 11, 40)


@pytest.mark.parametrize(
    ("rows", "alpha"),
    [(["0100000010", "1110010000"], 0.095), (["aabbdcccedda", "babbbccceddd"], 0.692)],
)
def test_the_published_examples_with_two_observers(rows, alpha):
    found = agreement(long(map(list, rows)), "nominal", PLAN)
    assert found.alpha == pytest.approx(alpha, abs=5e-4)


@pytest.mark.parametrize("level", ["nominal", "interval"])
def test_the_interval_is_the_jackknifes(level):
    ratings = digits(FOUR_OBSERVERS)
    found = agreement(ratings, level, PLAN)
    others = [agreement(ratings[ratings["unit"] != n], level, PLAN).alpha for n in range(11)]

    def log_f(alpha):
        return np.log(1 + (40 / 11 - 1) * np.array(alpha)) - np.log1p(-np.array(alpha))

    ends = stats.t.interval(0.95, 10, log_f(found.alpha), np.sqrt(10 * log_f(others).var()))
    assert log_f(found.ci) == pytest.approx(ends)


@before_release
@pytest.mark.parametrize(("raters", "units", "alpha"), [(3, 20, 0.5), (30, 20, 0.2), (2, 100, 0.8)])
def test_the_interval_holds_the_true_alpha(raters, units, alpha):
    rng, hits = np.random.default_rng(0), 0
    for _ in range(1_000):
        grid = rng.normal(rng.normal(0, alpha**0.5, units), (1 - alpha) ** 0.5, (raters, units))
        low, high = agreement(long(grid.round(1)), "interval", PLAN).ci
        hits += low <= alpha <= high
    assert hits >= 910


def test_there_is_no_alpha_without_shared_units_or_without_variation():
    for rows in ["1.", ".2"], ["33", "33"], ["331", "33."], [".", "."]:
        assert agreement(digits(rows), "ordinal", PLAN) is None
    assert agreement(digits(["12"])[:0], "nominal", PLAN) is None


def test_someone_who_rates_twice_does_not_agree_with_themselves():
    once = digits(FOUR_OBSERVERS)
    assert agreement(pd.concat([once, once]), "nominal", PLAN) == agreement(once, "nominal", PLAN)


def test_continuous_values_from_3000_raters_are_rounded_harmlessly():
    rng = np.random.default_rng(0)
    grid = np.exp(rng.normal(size=20) + rng.normal(size=(3_000, 20)))
    found = agreement(long(grid), "interval", PLAN)
    exact = 1 - grid.var(axis=0, ddof=1).mean() / grid.var(ddof=1)
    assert found.alpha == pytest.approx(exact, abs=1e-3)
    assert "rounded" in agreement_methods([found])


def test_the_report_says_what_was_computed():
    found = {"fluency": agreement(digits(FOUR_OBSERVERS), "ordinal", PLAN)}
    assert agreement_sentence(found).startswith(
        "Agreement between raters was 0.82 for fluency (11 units),"
    )
    assert list(agreement_table(found).frame().iloc[0, :5]) == ["fluency", "ordinal", 4, 11, 40]
    assert "ordinal level," in agreement_methods(found.values())
    few = agreement(digits(["123", "123"]), "nominal", PLAN)
    assert (few.alpha, few.ci) == (1, None) and "jackknife" not in agreement_methods([few])
    assert agreement_sentence({}) == agreement_methods([]) == ""
