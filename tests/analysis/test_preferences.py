"""Win rates, strengths and leans from side-by-side answers, all of them simulated."""

from itertools import combinations

import evalica
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from analysis.describing.agreement import agreement
from analysis.output.folder import Output
from analysis.output.style import styled
from analysis.preferences.analyse import analyse_preferences, preference_ratings
from analysis.preferences.plots import preference_plots
from analysis.preferences.results import Preferences
from analysis.preferences.sentences import cautions, findings, methods_sentences, overview
from analysis.preferences.tables import preference_tables
from benchmarks import preferences as benchmark
from protostudy.design.analysis import AnalysisPlan
from protostudy.errors import UserError
from tests.support import before_release

PLAN = AnalysisPlan()


def table(rows, **columns):
    """From (left, right, response), each by a person of its own on an item of its own."""
    answers = pd.DataFrame(list(rows), columns=["left", "right", "response"], dtype=str)
    own = answers.index.astype(str)
    unknown = dict.fromkeys(["rating", "left_length", "right_length"], np.nan)
    return answers.assign(**dict(participant=own, item=own, stratum="", **unknown) | columns)


def met(a, b, wins, losses, ties=0):
    """So many answers with a on the left, and as many with it on the right."""
    responses = [a] * wins + [b] * losses + ["tie"] * ties
    return [(*sides, response) for sides in [(a, b), (b, a)] for response in responses]


def simulated(design, seed=0, **effects):
    rng = np.random.default_rng(seed)
    votes = design.answered(design.layout(rng), 1, rng, **effects)
    a, b, score = "m" + votes.a.astype(str), "m" + votes.b.astype(str), votes.score[:, 0]
    response = np.select([score == 1, score == 0], [a, b], "tie")
    left, right = np.where(votes.side > 0, [a, b], [b, a])
    return table(
        zip(left, right, response, strict=True),
        participant=votes.participant.astype(str),
        item=votes.item.astype(str),
        stratum=votes.stratum.astype(str),
        left_length=100 + votes.side * votes.longer,
        right_length=100.0,
    )


def analysed(answers, methods=None, **options):
    methods = methods or sorted({*answers["left"], *answers["right"]})
    return analyse_preferences(answers, methods, PLAN, **options)


def said(found):
    return " ".join(f"{each.claim} {each.evidence}" for each in findings(found))


def test_a_tie_counts_a_half_and_the_finding_speaks_of_the_winner():
    found = analysed(table(met("a", "b", 10, 30, ties=10)))
    (pair,) = found.pairs
    assert (pair.wins, pair.ties, pair.losses, pair.win_rate.estimate) == (20, 20, 60, 0.3)
    assert found.conclusions == {("a", "b"): "b"} and not found.strengths and not found.longer
    assert said(found).startswith(
        "The preference was for b over a. The win rate of b was 70.0% (95% CI 61.5 to 77.3; "
        "p < 0.001). It won 60, tied 20 and lost 20."
    )
    assert overview(found, "brief") == (
        "100 participants compared a and b under brief, in 100 answers on 100 items. "
        "Ties were 20.0% of the answers."
    )
    assert Preferences.model_validate_json(found.model_dump_json()) == found


def test_independent_answers_get_wilsons_interval():
    rate = analysed(table(met("a", "b", 300, 200))).pairs[0].win_rate
    assert rate.ci == pytest.approx(proportion_confint(600, 1000, method="wilson"), abs=1e-4)


def test_the_error_of_a_large_study_is_the_usual_two_way_clustered_one():
    answers = simulated(benchmark.Design("", 300, pool=200), gap=0.5)
    score = (answers["response"] == "m0") + (answers["response"] == "tie") / 2
    units = answers[["participant", "item"]].astype(int).to_numpy()
    fit = sm.OLS(score, np.ones(len(score))).fit(cov_type="cluster", cov_kwds={"groups": units})
    assert analysed(answers).pairs[0].win_rate.se == pytest.approx(fit.bse.iloc[0], rel=0.005)


def test_many_answers_on_a_few_items_do_not_pass_for_many_items():
    answers = table(met("a", "b", 200, 100))
    items = answers["response"] + (
        answers.index % answers["response"].map({"a": 4, "b": 2})
    ).astype(str)
    assert analysed(answers).pairs[0].win_rate.p < 1e-9
    assert analysed(answers.assign(item=items)).pairs[0].win_rate.p > 0.4


def test_strata_that_pull_opposite_ways_do_not_widen_the_interval():
    answers = simulated(benchmark.Design("", 30, opposed=2))
    fixed, ignored = analysed(answers), analysed(answers.assign(stratum=""))
    assert fixed.pairs[0].win_rate.se < 0.6 * ignored.pairs[0].win_rate.se
    assert "strata" in methods_sentences([fixed]) and "strata" not in methods_sentences([ignored])


def test_pairs_are_in_the_order_given_and_one_holm_family():
    found = analysed(simulated(benchmark.Design("", 30, 3), gap=1), ["m2", "m0", "m1"])
    assert list(found.conclusions) == [("m2", "m0"), ("m2", "m1"), ("m0", "m1")]
    holm = multipletests([pair.win_rate.p for pair in found.pairs], method="holm")[1]
    assert [pair.win_rate.p_adjusted for pair in found.pairs] == pytest.approx(holm)


def test_a_method_that_always_wins_is_tested_on_the_fewer_of_people_and_items():
    answers = table(met("a", "b", 50, 0))
    rate = analysed(answers.assign(item=(answers.index % 10).astype(str))).pairs[0].win_rate
    assert rate.p == pytest.approx(2 * stats.t.sf(10**0.5, 9))
    assert 0.5 < rate.ci[0] < rate.ci[1] == 1


@pytest.mark.parametrize(
    ("answers", "reason"),
    [
        (table(met("a", "b", 3, 1)), "It rests on fewer than 10 answers."),
        (table(met("a", "b", 9, 1), participant=["p", "q"] * 10), "too few participants."),
        (table(met("a", "b", 9, 1), item=["i", "j"] * 10), "too few items."),
        (table(met("a", "b", 9, 1), participant="p", item="i"), "one participant and one item."),
    ],
)
def test_very_little_data_is_not_estimable(answers, reason):
    found = analysed(answers)
    rate = found.pairs[0].win_rate
    assert rate.estimate > 0.7 and rate.ci is None and rate.reason.endswith(reason)
    assert "The preference between a and b is not estimable." in said(found)
    assert reason in preference_tables(found)[0].full_caption


def test_a_single_judge_is_tested_over_items_with_a_caution():
    found = analysed(table(met("a", "b", 30, 10), participant="judge"))
    assert found.pairs[0].win_rate.df == 79
    assert "whether other participants would" in cautions(found)[0]
    assert "clustered by item, with" in methods_sentences([found])


def test_answers_that_are_no_choice_are_counted_and_none_at_all_is_no_error():
    found = analysed(table([("a", "a", "a"), ("a", "b", ""), ("a", "z", "a")]), ["a", "b", "c"])
    assert (found.left_out, found.responses) == (3, 0) and "3 answers" in cautions(found)[0]
    for each in found, analysed(table([]), ["a", "b"]):
        assert overview(each) == "There are no usable answers yet."
        assert not any([findings(each), preference_plots(each), methods_sentences([each])])
        assert not any(own.rows for own in preference_tables(each))


@pytest.mark.parametrize(("points", "ties"), [(7, 1), (None, 1), (6, 0), (None, 0)])
def test_a_graded_preference_counts_points_towards_the_first_method(points, ties):
    answers = table(met("a", "b", 6, 3, ties))
    middle, towards_a = (4, [3, -1, 0]) if ties else (3.5, [2.5, -0.5, 0])
    graded = answers["response"].map(dict(zip(["a", "b", "tie"], towards_a, strict=True)))
    answers["rating"] = middle - graded.where(answers["left"] == "a", -graded)
    found = analysed(answers, points=points).pairs[0].graded
    assert found.estimate == pytest.approx(graded.mean()) and found.ci[0] < graded.mean()


def test_strengths_that_fit_exactly_are_found_exactly():
    found = analysed(
        table(met("a", "b", 20, 10) + met("b", "c", 15, 5, 10) + met("a", "c", 40, 10))
    )
    strengths = [each.strength.estimate for each in found.strengths]
    assert strengths == pytest.approx(np.log([2, 1, 0.5]), abs=1e-7)
    assert "put a first and c last. They were +0.69 [" in said(found)


def test_strengths_are_those_of_another_library():
    rng = np.random.default_rng(0)
    rows = [row for pair in combinations("abcde", 2) for row in met(*pair, *rng.integers(1, 30, 3))]
    winner = {"x": evalica.Winner.X, "y": evalica.Winner.Y, "": evalica.Winner.Draw}
    winners = [winner["x" * (chosen == x) + "y" * (chosen == y)] for x, y, chosen in rows]
    xs, ys, _ = zip(*rows, strict=True)
    theirs = np.log(evalica.bradley_terry(xs, ys, winners, tolerance=1e-12).scores)
    ours = {each.method: each.strength.estimate for each in analysed(table(rows)).strengths}
    assert ours == pytest.approx(dict(theirs - theirs.mean()), abs=1e-6)


def test_a_method_that_never_loses_has_no_strength_and_the_rest_do():
    rows = met("a", "b", 9, 0) + met("a", "c", 9, 0) + met("b", "c", 20, 10)
    found = analysed(table(rows), ["a", "b", "c", "unseen"])
    a, b, _, unseen = (each.strength for each in found.strengths)
    assert a.estimate is None and a.reason == "It won every time, so its strength has no limit."
    assert b.estimate == pytest.approx(special.logit(2 / 3) / 2) and "No usable" in unseen.reason
    assert "can be estimated for a and unseen." in cautions(found)[0]
    assert "Bradley" not in said(found)


def test_methods_that_never_meet_have_strengths_within_their_groups():
    found = analysed(table(met("a", "b", 8, 4) + met("c", "d", 5, 5) + met("d", "e", 5, 5)))
    assert [each.group for each in found.strengths] == [2, 2, 1, 1, 1]
    assert "only within a group" in cautions(found)[0]
    assert "Group" in preference_tables(found)[1].header


def test_a_better_method_that_is_mostly_on_the_left_is_no_lean():
    mostly_left = met("a", "b", 40, 10)[:50] * 4 + met("a", "b", 40, 10)[50:]
    found = analysed(table(mostly_left))
    assert found.left.observed == 0.68 and found.left.adjusted.estimate == 0.5
    assert "Sides were uneven for a against b" in cautions(found)[0]
    assert list(preference_tables(found)[-1].frame().iloc[0]) == ["a", "b", "80", "80", "80"]


def test_a_lean_to_the_left_is_no_strength_of_a_method_that_is_mostly_there():
    sides = [("a", "b")] * 9 + [("b", "a")] + [("b", "c")] * 9 + [("c", "b")]
    found = analysed(table([(x, y, chosen) for x, y in sides for chosen in [x, x, x, y] * 10]))
    assert found.pairs[0].win_rate.estimate == 0.7
    assert (found.pairs[0].on_left, found.pairs[0].on_right) == (0.75, 0.25)
    assert [each.strength.estimate for each in found.strengths] == pytest.approx([0] * 3, abs=0.01)
    assert found.left.adjusted.estimate == 0.75 and "leant towards the left text" in said(found)


def test_fixed_sides_give_no_lean_and_strengths_that_are_not_adjusted():
    found = analysed(table(met("a", "b", 20, 10)[:30] + met("b", "c", 20, 10)[:30]))
    assert "always on the same sides" in found.left.adjusted.reason
    assert found.strengths[0].strength.estimate == pytest.approx(np.log(2))
    assert "term for the side" not in methods_sentences([found])


def test_everyone_choosing_the_left_is_a_lean_and_leaves_the_strengths_equal():
    rows = [(x, y, x) for pair in combinations("abc", 2) for x, y in (pair, pair[::-1])] * 10
    found = analysed(table(rows))
    assert found.left.adjusted.estimate == 1 and found.left.adjusted.p < 0.001
    assert [each.strength.estimate for each in found.strengths] == pytest.approx([0] * 3, abs=1e-6)


def test_a_better_method_that_is_mostly_longer_is_no_lean():
    answers = table(met("a", "b", 8, 2) * 5, right_length=50.0)
    a_is_longer = np.repeat([1, 1, 1, 1, -1], 20)
    answers["left_length"] = 50 + np.where(answers["left"] == "a", 1, -1) * a_is_longer
    mostly, always = analysed(answers).longer, analysed(answers[:80]).longer
    assert (mostly.observed, mostly.adjusted.estimate) == (0.68, 0.5)
    assert always.observed == 0.8 and "followed from its method" in always.adjusted.reason


def test_a_lean_towards_the_shorter_text_is_found_where_lengths_are_known():
    answers = simulated(benchmark.Design("", 60, 3), longer=-1)
    answers.loc[:99, "left_length"] = np.nan
    found = analysed(answers)
    assert found.longer.responses == 1_100 and "leant towards the shorter text" in said(found)


def test_an_arena_has_every_pair_in_its_files_and_a_few_on_the_page(tmp_path):
    found = analysed(simulated(benchmark.Design("", 200, 8, 5, 2_000, arena=True), gap=2))
    with styled():
        plots = preference_plots(found)
        rates, *_ = Output(tmp_path, None).tables(preference_tables(found))
    assert [plot.name for plot in plots] == ["strengths", "win-rates"]
    assert len(pd.read_csv(tmp_path / "tables/win-rates.csv")) == 28
    assert len(rates.panels()[0].rows) == 21 and "Of 28 pairs tested" in said(found)


def test_too_many_methods_are_refused():
    with pytest.raises(UserError, match="201 methods, and at most 200"):
        analysed(table([]), list(map(str, range(201))))


def test_a_strength_that_could_be_almost_anything_has_no_interval():
    chain = table(row for pair in ["ab", "bc", "cd", "de"] for row in met(*pair, 30, 1))
    upset = chain["response"] == chain[["left", "right"]].max(axis=1)
    found = analysed(chain.assign(participant=np.where(upset, 0, chain.index % 3).astype(str)))
    assert found.strengths[0].strength.reason == "The answers leave almost any strength possible."
    assert "Bradley" not in said(found)


def test_raters_agree_on_a_method_whatever_its_side_or_name():
    rows = [("a", "b", "a"), ("b", "a", "a"), ("a", "b", "b"), ("b", "a", "b")]
    assert agreement(preference_ratings(table(rows, item=[*"iijj"])), "nominal", PLAN).alpha == 1
    answers = simulated(benchmark.Design("", 30, 3), gap=2)
    found, renamed = (
        agreement(preference_ratings(each), "nominal", PLAN)
        for each in (answers, answers.replace("m0", "z"))
    )
    assert found.units == 60 and found.alpha == pytest.approx(renamed.alpha)


def test_a_typical_study_keeps_its_error_rates_and_has_power():
    design = benchmark.Design("3 methods, 30 people", 30, 3)
    for test, null, real in benchmark.TESTS.values():
        assert benchmark.rejected(design, test, 2_000, **null) <= benchmark.MOST_FALSE_POSITIVES
        assert benchmark.rejected(design, test, 300, **real) > 25


@before_release
@pytest.mark.parametrize("design", benchmark.DESIGNS, ids=lambda design: design.label)
def test_every_design_keeps_its_error_rates_and_its_coverage(design):
    for test, null, _ in benchmark.TESTS.values():
        assert benchmark.rejected(design, test, 10_000, **null) <= benchmark.MOST_FALSE_POSITIVES
    assert design.methods == 2 or benchmark.covered(design, 1_000) >= benchmark.LEAST_COVERAGE
