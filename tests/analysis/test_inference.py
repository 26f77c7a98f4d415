"""What holds for every test in `analysis/inference/`."""

import numpy as np
import pytest

from analysis.analyse import analyse
from analysis.dataset import from_export
from analysis.inference import TESTS
from analysis.layout import Layout, NotEstimableError, Scores
from analysis.measured import Measured
from analysis.power.simulation import by_condition
from analysis.report.contrast_tables import contrast_table
from analysis.report.methods import methods
from analysis.resampling import bootstrap_means
from protostudy.design import AnalysisPlan
from protostudy.errors import UserError
from study.preparation.analysis_plan import describe_tests
from tests.analysis.studies import DECISION, design_of, export_of

PEOPLE, ITEMS = 40, 16
_PERSON, _ITEM = np.divmod(np.arange(PEOPLE * ITEMS), ITEMS)
LAYOUT = Layout(_PERSON, _ITEM, _PERSON % 2, np.zeros_like(_ITEM))


@pytest.fixture(params=TESTS)
def test(request):
    return TESTS[request.param]


def answers(gain, runs=1):
    chances = 0.5 + gain * LAYOUT.condition[:, None]
    return (np.random.default_rng(0).random((len(chances), runs)) < chances).astype(float)


def measured(values):
    scores = [
        Scores(s.rows, s.values[:, 0]) for s in by_condition(LAYOUT, values, [(0, 1)]).values()
    ]
    draws = bootstrap_means(LAYOUT, scores, unit="two-way", draws=999, seed=0)
    return [Measured(LAYOUT, *each) for each in zip(scores, draws, strict=True)]


def test_it_finds_a_large_gain_whichever_way_round(test):
    a, b = measured(answers(0.3))
    up, down = test.compare(a, b, None, 0.05), test.compare(b, a, None, 0.05)
    assert up.ci[0] > 0
    assert up.p < 0.05
    assert (down.p, -down.ci[1], -down.ci[0]) == pytest.approx((up.p, *up.ci))
    assert (up.df is not None, up.equivalence) == (test.has_df, None)


def test_it_shows_equivalence_within_a_wide_margin_only(test):
    a, b = measured(answers(0))
    wide, narrow = (test.compare(a, b, margin, 0.05).equivalence for margin in (0.4, 0.001))
    assert wide.p < 0.05 < narrow.p


def test_answers_that_do_not_vary_are_not_estimable(test):
    with pytest.raises(NotEstimableError):
        test.compare(*measured(np.ones((PEOPLE * ITEMS, 1))), None, 0.05)


@pytest.mark.parametrize(("gain", "least", "most"), [(0, 0, 0.1), (0.3, 0.9, 1)])
def test_its_simulation_has_a_p_for_each_pair_and_run(test, gain, least, most):
    pairs, plan = [(0, 1), (1, 0)], AnalysisPlan(draws=200)
    scores = by_condition(LAYOUT, answers(gain, runs=60), pairs)
    found = test.simulate(LAYOUT, scores, pairs, plan, np.random.default_rng(0))
    assert found.shape == (2, 60)
    assert least <= (found < 0.05).mean() <= most


def test_a_plan_can_name_it_and_every_document_describes_it(test, tmp_path):
    design = design_of(DECISION, analysis={"test": test.name, "draws": 100})
    dataset = from_export(export_of(design), tmp_path)
    results = analyse(dataset)
    contrast = results.tasks["recognition"]["accuracy"].contrasts[0]
    assert contrast.model_dump()[test.name]["p_adjusted"] == getattr(contrast, test.name).p_adjusted
    table = contrast_table("", "", "", [("accuracy", contrast)], results.inference)
    assert test.title(design.analysis) in table.groups
    text = " ".join(methods(dataset, results))
    assert describe_tests(design.analysis, stratified=True)[0] in text
    assert f"Conclusions rest on the {test.label}," in text


def test_an_unknown_test_is_refused(tmp_path):
    dataset = from_export(export_of(design_of(DECISION)), tmp_path)
    with pytest.raises(UserError, match="Did you mean 'bootstrap'"):
        analyse(dataset, AnalysisPlan(test="bootsrap"))
