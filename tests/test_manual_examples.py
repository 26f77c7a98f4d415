"""Each study that the manual starts can be answered from its first trial alone."""

import re
import shlex
from pathlib import Path
from random import Random

import pandas as pd
import pytest

from model.data.readers import NOT_PROPAGANDA, PROPAGANDA
from protostudy.bundle import TIE, UNSURE, write_bundle
from protostudy.folders import StudyFolder
from study.definition.settings import read_settings
from study.definition.snapshot import take_snapshot
from study.pages.sequence import arm_steps
from study.pages.trials import answer_field, trial_at
from study.preparation.check.translation import unclear_options
from study.preparation.starter import GALLERY
from tests.classifiers import with_mistakes
from tests.studies import group_bundle, text_bundle, with_items
from tests.support import command
from tests.texts import make_classifier, toy_corpus

ROOT = Path(__file__).parents[1]
# The guide to own parts has a test of its own, which runs it as written.
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs/own-parts.md"})]
MANUAL = "".join(page.read_text("utf-8") for page in PAGES)
STARTS = re.findall(
    r"^protostudy (init .*)\n(?:protostudy ((?:import|explain|build) .*))?",
    MANUAL.replace("\\\n", ""),
    re.MULTILINE,
)
STARTS += [(f"init mine --template {design}", "") for design in GALLERY]
STARTS += [("init mine --template demo", "build mine")]
STARTS += [("init mine --template prototypes --data path/to/ptc", "build mine")]
LONG = "Sentence {} is long enough for any starter to draw it"


def run_import(arguments):
    items = pd.DataFrame(dict(item) for item in text_bundle().items)
    items[["id", "text", "truth", "prediction"]].to_csv("items.csv", index=False)
    rows = {"item": items["id"], "method": "own", "text": "Example " + items["id"], "label": "ham"}
    pd.DataFrame(rows).to_csv("explanations.csv", index=False)
    items[["id", "text"]].to_csv("prompts.csv", index=False)
    systems = pd.DataFrame({"method": ["stepwise", "brief", "by_example"], "text": "$x$"})
    systems.merge(items["id"].rename("item"), how="cross").to_csv("outputs.csv", index=False)
    command(*arguments)


def run_explain(arguments):
    """With a tiny classifier, and tables in the form of SST-2's."""
    classes = ("weather", "other")
    for seed, file in enumerate(("train.tsv", "dev.tsv")):
        texts, truths = toy_corpus(80, classes, seed)
        table = {"sentence": texts, "label": map(classes.index, with_mistakes(truths))}
        pd.DataFrame(table).to_csv(file, sep="\t", index=False)
    arguments[arguments.index("--classifier") + 1] = make_classifier(Path("tiny"), classes)
    command(*arguments, "--method", "neighbours")


def stand_in_for_build(folder):
    """A bundle with the labels that training would give it."""
    settings = read_settings(folder)
    if settings.tasks[0].kind == "grouping":
        bundle, _ = group_bundle(sets=4)
    else:
        of_corpus = "ptc" in folder.model_file.read_text("utf-8")
        labels = (NOT_PROPAGANDA, PROPAGANDA) if of_corpus else ("neutral", "complaint")
        bundle = text_bundle(labels, labels[1], text=LONG)
        bundle = with_items(bundle, lambda *_: {"tags": settings.items.tags if of_corpus else ()})
    method = next(iter(bundle.methods.values()))
    if 'preset = "varied"' in folder.model_file.read_text("utf-8"):
        items = {
            item: tuple(pick.model_copy(update={"vote": 1 / len(picks)}) for pick in picks)
            for item, picks in method.items.items()
        }
        method = method.model_copy(update={"items": items})
    methods = dict.fromkeys(settings.methods, method)
    write_bundle(folder, bundle.model_copy(update={"methods": methods}))


def test_the_manuals_examples_are_found():
    assert {fill.partition(" ")[0] for _, fill in STARTS} == {"", "import", "explain", "build"}
    assert len(STARTS) - len(GALLERY) - 2 == MANUAL.count("\nprotostudy init ")


@pytest.mark.parametrize(("init", "fill"), STARTS, ids=[init for init, _ in STARTS])
def test_every_option_of_the_first_trial_says_what_it_means(init, fill, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("path/to/ptc").mkdir(parents=True)
    Path("path/to/flowers").mkdir()
    Path("reviews.csv").touch()
    command(*shlex.split(init, comments=True))
    folder = StudyFolder.existing(init.split()[1])
    match arguments := shlex.split(fill, comments=True):
        case ["import", *_]:
            run_import(arguments)
        case ["explain", *_]:
            run_explain(arguments)
        case ["build", *_]:
            stand_in_for_build(folder)

    snapshot = take_snapshot(folder)
    for arm in snapshot.arms.values():
        first = next(s for s in arm_steps(snapshot, arm, Random(0)) if s.page in ("trial", "first"))
        task, trial = trial_at(snapshot, first)
        field, names = answer_field(task, trial), task.variant.choices(trial).texts
        assert ("propaganda" in field.question) == ("ptc" in init)
        if "ptc" in init:
            assert [(o.text, o.meaning["response"]) for o in field.options[::4]] == [
                ("Definitely", PROPAGANDA),
                ("Definitely not", NOT_PROPAGANDA),
            ]
            continue
        for option in field.options:
            response = option.meaning["response"]
            assert response in (UNSURE, TIE) or names[response] in option.text
    assert not list(unclear_options(snapshot))
