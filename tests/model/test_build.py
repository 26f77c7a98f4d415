import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from model.build import build_bundle
from model.prototex import ProtoTEx
from model.settings import ModelFile
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.formats.bundle import read_bundle
from protostudy.formats.evaluation import read_evaluation
from protostudy.helpers.tables import read_written_table
from tests.support import command
from tests.texts import QUICK, make_encoder, toy_corpus, write_rows

STARTERS = Path(__file__).parents[2] / "study/starters"
BOILERPLATE, LONG = "rain snow wind fog hail", "the fog " * 30 + "here"


def configure(folder, **changes):
    keys = QUICK | {"encoder": "encoder", "compare": []} | changes
    lines = ['[data]\npath = "data.csv"\nbackground = "other"\n[prototex]']
    folder.model_file.write_text("\n".join(lines + [f"{k} = {json.dumps(keys[k])}" for k in keys]))


@pytest.fixture
def folder(instance):
    folder = StudyFolder(instance / "toy")
    make_encoder(folder.path / "encoder")
    texts, labels = toy_corpus(150)
    rows = list(zip(texts, labels, ["train"] * 120 + ["test"] * 30, strict=True))
    rows += [(BOILERPLATE, "weather", "train")] * 3 + [(LONG, "weather", "test")]
    rows += [("Share this!", "other", "test")] * 3
    rows += [(text, label, "test") for text, label in zip(texts[:8], labels, strict=False)]
    write_rows(folder.path / "data.csv", ["text", "label", "split"], rows)
    configure(folder)
    return folder


def test_a_build_explains_each_eligible_item_in_four_ways(folder, capsys):
    configure(folder, compare=["black_box", "simple", "unnormalised"])
    build_bundle(folder)
    bundle, evaluation = read_bundle(folder), read_evaluation(folder)
    repeats = sum(text.in_train for text in evaluation.test)
    printed = capsys.readouterr()
    assert repeats > 0
    assert f"{repeats} test texts also occur in train" in printed.out
    assert "1 texts are cut to 18 tokens" in printed.err
    eligible = {text.text for text in evaluation.test if not text.in_train} - {"Share this!"}
    assert {item.text for item in bundle.items} == eligible
    assert not {example.text for example in bundle.examples.values()} & {BOILERPLATE, *eligible}
    assert bundle.positive == "weather"
    assert list(bundle.methods) == ["prototex", "random", "neighbours", "random_matched"]

    def shown(method, item):
        return [bundle.examples[pick.example] for pick in bundle.methods[method].items[item.id]]

    saved = ProtoTEx.load(folder.run / "weights")
    for item, found in zip(
        bundle.items, saved.explain([i.text for i in bundle.items]), strict=True
    ):
        assert all(len(set(shown(method, item))) == 5 for method in bundle.methods)
        assert item.prediction == found.prediction
        assert [e.text for e in shown("prototex", item)] == [e.text for e in found.examples]
        assert [e.label for e in shown("random_matched", item)] == [e.label for e in found.examples]
    assert sum(shown("neighbours", item)[0].label == item.truth for item in bundle.items) > 22
    table = read_written_table(folder.run / "predictions.csv", ["text", "truth", "prototex"])
    assert {"random", "knn", "black_box", "simple", "unnormalised"} < set(table.columns)
    assert list(table["black_box"]) == list(evaluation.models["black_box"].predictions)


@pytest.mark.parametrize(
    ("keys", "poor"), [({}, False), ({"preset": "paper", "prototypes": 14}, True)]
)
def test_prototypes_that_all_show_the_same_texts_get_a_warning(folder, capsys, keys, poor):
    configure(folder, head_learning_rate=3e-5, **keys)
    build_bundle(folder)
    assert ("explanations may say little" in " ".join(capsys.readouterr().err.split())) == poor


def test_a_build_redoes_only_what_changed(folder, capsys):
    def output():
        build_bundle(folder)
        return "".join(capsys.readouterr())

    assert "iteration 1" in output()
    assert "up to date" in output()
    configure(folder, examples=3)
    assert "iteration 1" not in output()
    assert {len(picks) for picks in read_bundle(folder).methods["random"].items.values()} == {3}
    cached = set((folder.run / "cache").glob("*.states"))
    make_encoder(folder.path / "encoder", seed=1)
    assert "iteration 1" in output()
    assert not cached & set((folder.run / "cache").iterdir())


@pytest.mark.parametrize("during", ["algorithms.PrototypeTrainer.iterate", "build.write_bundle"])
def test_an_interrupted_build_leaves_the_earlier_bundle(folder, monkeypatch, during):
    build_bundle(folder)
    before = read_bundle(folder), read_evaluation(folder)
    configure(folder, seed=1)

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(f"model.prototex.{during}", interrupt)
    with pytest.raises(KeyboardInterrupt):
        build_bundle(folder)
    assert (read_bundle(folder), read_evaluation(folder)) == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"encoder": "./no/such/folder"}, r"model.toml, prototex.encoder: .* cannot be loaded"),
        ({"preset": "quick"}, r"model.toml, prototex.preset: 'quick' is not allowed"),
        ({"sed": 1}, r"model.toml, prototex.sed: .* Did you mean 'seed'"),
        ({"examples": 7}, r"model.toml, prototex: 7 examples need"),
        ({"prototypes": 90}, r"data.csv: The label 'weather' has"),
    ],
)
def test_a_mistake_is_placed_and_nothing_is_written(folder, changes, message):
    configure(folder, **changes)
    with pytest.raises(UserError, match=message):
        build_bundle(folder)
    assert not folder.run.exists()


def test_missing_data_is_a_message(folder):
    (folder.path / "data.csv").unlink()
    assert "model.toml, data.path: There is no" in command("build", "toy", fails=True)


def test_without_torch_a_build_names_the_extra(folder):
    script = (
        "import sys; from model.__main__ import app, run; sys.modules['torch'] = None; run(app)"
    )
    done = subprocess.run([sys.executable, "-c", script, "build", "toy"], capture_output=True)
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
    assert b"Install the [model] extra" in done.stderr


def test_a_key_overrides_its_preset():
    settings = ModelFile(prototex={"preset": "paper", "encoder": "facebook/bart-base"}).prototex
    assert (settings.encoder, settings.representation) == ("facebook/bart-base", "sequence")


def test_the_demo_has_enough_of_each_kind_of_mistake(instance):
    folder = StudyFolder(shutil.copytree(STARTERS / "demo", instance / "demo"))
    build_bundle(folder)
    strata = Counter((item.truth, item.prediction) for item in read_bundle(folder).items)
    assert len(strata) == 4
    assert min(strata.values()) >= 6
