"""The mixed model, against lme4."""

import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.analyse import analyse
from analysis.dataset import from_table
from analysis.fitting import glmm
from protostudy.design import AnalysisPlan
from tests.analysis.tables import factorial, reported
from tests.support import command, unavailable


@pytest.fixture(scope="module")
def refit():
    lme4 = ["Rscript", "-e", "library(lme4)"]
    if not shutil.which("Rscript") or subprocess.run(lme4, capture_output=True).returncode:
        unavailable("R with lme4 is not installed")

    def refit(folder, *outcomes):
        """Check lme4's figures against the report's, and return both."""
        done = subprocess.run(
            ["Rscript", folder / "analysis.R", *outcomes], capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        both = pd.read_csv(folder / "analysis-lme4.csv")
        single = both.dropna(subset="estimate")
        assert single["estimate"].tolist() == pytest.approx(
            single["reported_estimate"].tolist(), abs=0.01
        )
        assert single["se_at_known_variances"].tolist() == pytest.approx(
            single["reported_se"].tolist(), rel=0.03
        )
        assert both["p"].tolist() == pytest.approx(both["reported_p"].tolist(), abs=0.02)
        return both

    return refit


def test_a_published_factorial_gives_lme4_s_figures(real_data, tmp_path, refit):
    options = ["--factor", "source", "--factor", "justification", "--test", "mixed", "--draws", 100]
    printed = command(
        "report", real_data / "studies/zhang2023_advice.csv", "--out", tmp_path, *options
    )
    outcomes = json.loads((tmp_path / "results.json").read_text("utf-8"))["tasks"]["main"]
    for outcome, means in {
        "agreement": [0.7200, 0.7748, 0.6733, 0.7439],
        "switch": [0.5311, 0.6336, 0.4893, 0.5802],
    }.items():
        assert [
            round(e["mean"], 4) for _, e in sorted(outcomes[outcome]["conditions"].items())
        ] == means
    effects = [effect["mixed"] for effect in outcomes["agreement"]["effects"].values()]
    assert [e["estimate"] for e in effects] == pytest.approx([-0.2545, 0.3506, 0.1562], abs=0.01)
    assert [e["se"] for e in effects] == pytest.approx([0.2232, 0.2230, 0.4456], rel=0.03)
    assert outcomes["agreement"]["models"]["conditions"]["singular"] == ["item:condition"]
    assert "singular fits" in printed
    both = refit(tmp_path, "agreement", "seconds")
    assert len(both) == 2 * (6 + 3)
    assert both["se"].tolist() == pytest.approx(both["reported_se"].tolist(), rel=0.03)


def test_six_published_conditions_give_lme4_s_figures(real_data):
    dataset = from_table(real_data / "studies/taesiri2022_cub.csv", None)
    accuracy = analyse(dataset, AnalysisPlan(draws=100)).tasks["main"]["accuracy"]
    found = {c.b: c.mixed for c in accuracy.contrasts if c.a == "ResNet-50"}
    for name, (estimate, se) in {
        "CHM-Corr": (0.2724, 0.1520),
        "EMD-Corr": (0.1396, 0.1524),
        "kNN": (-0.0312, 0.1516),
    }.items():
        assert (found[name].estimate, found[name].se) == pytest.approx((estimate, se), abs=0.002)
    sds = {"participant": 0.151, "item": 2.408, "item:condition": 0.790}
    assert accuracy.models["conditions"].sds == pytest.approx(sds, abs=0.01)


def test_the_script_refits_strata_covariates_and_scales_whatever_their_names(tmp_path, refit):
    table = factorial(people=8).replace({"peer": '=1+"\\', "long": "長い\n文", "short": "None"})
    table = table.assign(stratum=table["hard"]).rename(columns={"age": 'a"ge'})
    options = ["--factor=source", "--factor=style", '--covariate=a"ge', "--scale=trust=q1,q2,q3"]
    reported(table, tmp_path, *options)
    both = refit(tmp_path / "out", "accuracy", "trust")
    assert both.groupby("outcome").size().to_dict() == dict.fromkeys(
        ["accuracy", "trust"], 15 + 3 + 4 + 1
    )
    assert (tmp_path / "out/analysis.R").read_text("utf-8").isascii()


def test_the_script_refits_gains_between_phases(tmp_path, refit):
    first = factorial(people=5).assign(condition=lambda t: t["source"], phase="pre", position=1)
    noise = np.random.default_rng(1).normal(size=(2, len(first)))
    first = first.assign(kind="estimation", truth=0, response=9 + first["age"] / 20 + noise[0])
    closer = first["response"] - (first["source"] == "model") + noise[1] / 2
    found, _ = reported(
        pd.concat([first, first.assign(phase="post", position=2, response=closer)]), tmp_path
    )
    gains = found["tasks"]["main"]["error"]["gains"]
    assert [(g["under"], g["against"]) for g in gains] == [
        (None, None),
        ("peer", None),
        ("model", None),
        ("model", "peer"),
    ]
    for test in ("crossed", "bootstrap", "mixed"):
        assert gains[-1][test]["ci"][0] < -1 < gains[-1][test]["ci"][1] < -0.8
    assert len(refit(tmp_path / "out")) == 1 + 4


def test_a_condition_without_a_mistake_is_left_out_and_says_why(tmp_path):
    table = factorial(people=4)
    table.loc[table["style"] == "long", "correct"] = 1
    found, _ = reported(table, tmp_path, "--factor=style")
    fine, spoilt, _ = found["tasks"]["main"]["accuracy"]["contrasts"]
    assert fine["mixed"]["p"] > 0.05
    assert "Every answer under long scores the same" in spoilt["mixed"]["reason"]
    assert spoilt["crossed"]["p"] < 0.05


def test_a_failed_fit_is_said_plainly_beside_the_other_tests(tmp_path, monkeypatch):
    monkeypatch.setitem(glmm._OPTIMISER, "maxit", 1)
    found, printed = reported(factorial(people=4), tmp_path, "--factor=source", "--test=mixed")
    effect = found["tasks"]["main"]["accuracy"]["effects"]["source"]
    assert effect["mixed"]["reason"] == "The mixed model did not converge."
    assert None not in (effect["crossed"]["p"], effect["bootstrap"]["p"])
    assert "The mixed model cannot test source (model − peer) in accuracy." in printed
    assert "The crossed test gives this: The data do not show an effect of source" in printed


def test_the_report_says_in_which_design_the_model_can_be_too_bold(tmp_path):
    for factors, doubted in ((["source"], False), (["source", "style"], True)):
        options = [f"--factor={name}" for name in factors]
        _, printed = reported(factorial(people=3), tmp_path, *options, "--test=mixed")
        assert ("finds false main effects more often" in printed) == doubted


def test_a_stratum_without_a_mistake_and_a_lone_item_still_give_models(tmp_path, refit):
    table = factorial(people=4).assign(stratum=lambda t: t["hard"], truth="a")
    table.loc[(table["source"] == "model") & (table["hard"] == 0), "correct"] = 1
    table["response"] = np.where(table.pop("correct"), "a", "b")
    table["model_prediction"] = np.where(table["item"] == "i1", "b", "a")
    found, printed = reported(table, tmp_path, "--factor=source", "--test=mixed", "--any-label")
    assert "the mixed model leaves the strata out" in printed
    assert found["tasks"]["main"]["accuracy"]["contrasts"][0]["mixed"]["estimate"] > 0.5
    assert len(refit(tmp_path / "out", "accuracy", "over_reliance")) == 4
