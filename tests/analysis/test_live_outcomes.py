"""Turns, tries and failed calls in other people's tables."""

import pandas as pd
import pytest

from tests.analysis.tables import factorial, reported
from tests.support import command

pytestmark = pytest.mark.usefixtures("no_figures", "no_gpboost")


def test_lee_and_others_2022_have_the_means_that_pandas_gives(real_data, tmp_path):
    table = pd.read_csv(real_data / "studies/lee2022_questions.csv")
    results, _ = reported(table, tmp_path, "--factor", "model", "--factor", "chat")
    found, models = results["tasks"]["main"], ("Davinci", "InstructBabbage", "InstructDavinci")

    def means(outcome, chat):
        return [found[outcome]["conditions"][f"{m} / {chat}"]["mean"] for m in (*models, "Jumbo")]

    assert means("accuracy", "yes") == pytest.approx([0.4854, 0.5351, 0.6857, 0.5532], abs=5e-5)
    assert means("accuracy", "no") == pytest.approx([0.4927, 0.4676, 0.4755, 0.4727], abs=5e-5)
    assert means("turns", "yes") == pytest.approx([2.220, 2.276, 1.639, 1.829], abs=5e-4)
    asked = (table["turns"] > 0)[table["chat"] == "yes"].groupby(table["model"]).mean()
    assert means("used", "yes") == pytest.approx(list(asked))
    assert means("used", "no") == [None] * 4
    assert [name.split(" / ")[1] for name in found["turns"]["conditions"]] == ["no", "yes"] * 4
    assert list(found) == ["accuracy", "accuracy_answered", "unsure", "turns", "used"]
    assert results["details"]["main"]["design"] == "mixed"


def test_a_table_without_conditions_is_told_of_factors(tmp_path):
    factorial(2, 2).to_csv(file := tmp_path / "answers.csv", index=False)
    assert "name each with --factor" in " ".join(command("report", file, fails=True).split())


def test_tries_can_be_planned_and_failed_calls_are_counted(tmp_path):
    table = factorial(4, 6)
    table["tries"] = 3 * (table["source"] == "model") + table["correct"]
    table["used"] = "yes"
    table["failed_calls"] = (table.index < 5) * 2
    options = ("--factor", "source", "--effect", "source", "--outcome", "tries")
    results, said = reported(table, tmp_path, *options)
    assert "The number of what-if tries was higher with source “model” than “peer”." in said
    assert "failed on 5 trials in the analysis (5 under peer)" in said
    assert results["tasks"]["main"]["used"]["conditions"]["peer"]["mean"] == 1
