"""What holds for every task kind, kind of advice and answer format.

Each variant has a `CASE` in `cases/FOLDER/NAME.py`, and its folder's suite fails until it does.
"""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from random import Random

import pytest
from sqlalchemy import func, select

from analysis.analyse import analyse
from analysis.report.methods import methods
from analysis.sources import load
from protostudy.bundle import ModelOutput
from protostudy.design.description import describe_task
from protostudy.folders import StudyFolder
from protostudy.helpers.text import VARIABLE, fill
from study.definition.snapshot import take_snapshot
from study.definition.words import Words
from study.export import load_export
from study.pages.build import build_page
from study.pages.sequence import arm_steps
from study.preparation.documents import DOCUMENTS
from study.storage.tables import Answer, Participant, db
from tests.browsing import assert_accessible
from tests.researcher import Researcher, set_password
from tests.studies import Person, make_study, text_bundle
from tests.study.looking import address_of_first, fits
from tests.support import before_release, command

HOSTILE = "\"'><x-evil onload=x>&amp; {{{{ 6 * 7 }}}}"
_BODY = DOCUMENTS.from_string(
    '{% from "study/parts.html" import body with context %}{{ body(page) }}'
)


@dataclass(frozen=True)
class Case:
    task: dict
    """Keys of a task that uses the variant."""
    condition: dict
    """Its one condition."""
    bundle: Callable = text_bundle
    """Takes `text`, a pattern for its texts."""
    shows_prediction: bool = False
    shows_confidence: bool = False
    images: dict | None = None
    widget: str | None = None
    """The script of the widget `gadget`, if it uses one."""
    tables: dict | None = None
    """Further tables of its study, which can name the endpoint `served`."""

    def study(self, text="Message {}", task=None, **settings):
        usual = {"name": "tried", "question": "Which?", "conditions": {"armtried": self.condition}}
        tasks = [usual | self.task | (task or {})]
        if self.widget:
            (widgets := StudyFolder.named("spam").path / "widgets").mkdir(
                parents=True, exist_ok=True
            )
            (widgets / "gadget.js").write_text(self.widget)
            settings["widgets"] = {"gadget": {"description": "A gadget", "example": [1]}}
        return make_study(
            **(self.tables or {}),
            bundle=self.bundle(text=text),
            images=self.images,
            tasks=tasks,
            **settings,
        )

    def labels_as(self, pattern):
        return {label: pattern.format(n) for n, label in enumerate(self.bundle().labels)}


def case_of(variant):
    *_, folder, name = variant.__module__.split(".")
    return import_module(f"tests.study.conformance.cases.{folder}.{name}").CASE


def steps_of(snapshot, page="trial"):
    (arm,) = snapshot.arms.values()
    return [step for step in arm_steps(snapshot, arm, Random(0)) if step.page == page]


def body(snapshot, step, **facts):
    """A page's markup, as it would be if its item had other `facts`."""
    changed = snapshot.stored_as()
    changed.items[step.item] = snapshot.items[step.item].model_copy(update=facts)
    words = snapshot.settings.words
    page = build_page(changed, step)
    return _BODY.render(page=page, words=words, picture=str, own_file=str, fill=fill)


def walk(client):
    """Every page after consent, as markup."""
    person = Person(client).consent()
    while person.under_way:
        yield person.page.text
        assert person.send().page.status_code == 200


def plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


class TrialPartSuite:
    """A subclass gives the fixture `variant`."""

    @pytest.fixture
    def case(self, variant, request):
        if not (case := case_of(variant)).tables:
            return case
        endpoints = {"served": request.getfixturevalue("stand_in").endpoint()}
        return replace(case, tables=case.tables | {"endpoints": endpoints})

    def test_no_hidden_fact_changes_the_page(self, case):
        snapshot = take_snapshot(case.study(opened=False))
        labels = snapshot.sample.bundle.labels or ("one", "other")
        for step in steps_of(snapshot):
            assert len({body(snapshot, step, truth=label) for label in labels}) == 1
            unseen = {"tags": ("tagged",), "meta": {"level": "hard"}}
            unseen["models"] = {"other": ModelOutput(prediction=labels[0], confidence=0.1)}
            assert body(snapshot, step, **unseen) == body(snapshot, step)
            by_confidence = {body(snapshot, step, confidence=share) for share in (0.6, 0.9)}
            assert len(by_confidence) == 1 + case.shows_confidence
            by_prediction = {body(snapshot, step, prediction=label) for label in labels}
            assert len(by_prediction) == (len(labels) if case.shows_prediction else 1)

    def test_hostile_text_stays_text(self, case, client):
        words = translated(HOSTILE.format()) | {"labels": case.labels_as(HOSTILE + "{}")}
        task = {"practice": 1, "question": HOSTILE.format()}
        folder = case.study(HOSTILE + " {}", task, words=words, checks=[{}])
        pages = list(walk(client))
        set_password()
        item = next(iter(take_snapshot(folder).strata))
        pages += [Researcher(client).log_in().get("/admin/s/spam/item", id=item).page.text]
        command("ethics", "spam")
        pages += [(folder.path / "ethics.html").read_text("utf-8")]
        for page in pages:
            assert "<x-evil" not in page
            assert "&lt;x-evil onload=x&gt;&amp;amp; {{ 6 * 7 }}" in page

    def test_every_word_can_be_translated_and_no_name_from_the_design_is_sent(self, case, client):
        words = translated("λέξη") | {"labels": case.labels_as("τάξη {}")}
        task = {"practice": 1, "question": "Ποιο;"}
        folder = case.study("κείμενο {}", task, words=words, checks=[{}], title="Τίτλος")
        snapshot = take_snapshot(folder)
        bundle = snapshot.sample.bundle
        own = [*snapshot.pages.values(), *(stimulus.text for stimulus in bundle.stimuli())]
        names = {"armtried", "gadget", *bundle.methods, *bundle.labels}
        names |= {item.id for item in bundle.items}
        for page in walk(client):
            said = [plain(page), *re.findall(r'(?:alt|title|aria-label|placeholder)="(.*?)"', page)]
            assert latin(*said) <= latin(*own)
            assert not set(re.findall(r"\w+", page.replace("/s/spam/", ""))) & names

    def test_it_is_accessible_and_fits_360_px(self, case, phone, site):
        long = "Donaudampfschifffahrtsgesellschaftskapitänsmützenabzeichen"
        case.study(f"{long} {{}} العربية", words={"labels": case.labels_as(long + "{}")})
        phone.goto(address_of_first("item", site))
        assert fits(phone)
        assert_accessible(phone)

    @pytest.fixture(params=[pytest.param(0, marks=before_release), 1])
    def accuracy(self, request):
        """The answer formats' suite always tries wrong answers too."""
        return request.param

    def test_a_simulation_is_scored_and_described_alike_everywhere(self, case, app, accuracy):
        folder = case.study(task={"practice": 1}, checks=[{}], analysis={"draws": 100})
        command("freeze", "spam")
        command("ethics", "spam")
        snapshot = take_snapshot(folder)
        task = snapshot.settings.tasks[0]
        asked = ["--accuracy", f"armtried={accuracy}"] * task.variant.has_truth
        command("simulate", "spam", "--participants", 2, *asked)
        results = analyse(dataset := load(folder))
        assert_scored_alike(app, task, results.tasks["tried"], accuracy)
        described = describe_task(task, snapshot.sample)
        for document in (
            " ".join(methods(dataset, results)),
            next(folder.path.glob("preregistration-*.md")).read_text("utf-8"),
            plain((folder.path / "ethics.html").read_text("utf-8")),
        ):
            assert f"to {task.variant.action} " in document
            assert f"given {described.answers}." in document
            assert described.conditions["armtried"] in document
            assert task.variant.has_truth or not re.search("(?i)accuracy|by chance", document)


def assert_scored_alike(app, task, outcomes, accuracy):
    """The database, the export and the analysis agree on two people's four answers."""
    responses = load_export("spam").responses
    judged = not task.scorer.no_bonus
    assert responses["correct"].tolist() == [str(accuracy) if judged else ""] * 8
    with app.app_context():
        assert db.session.scalar(select(func.sum(Participant.correct))) == 8 * accuracy * judged
        stored = db.session.scalar(select(func.avg(Answer.score)))
    main = task.scored_outcome
    if not task.scorer.heading:
        assert stored is None and (task.variant.main_outcome in outcomes) == bool(main)
        return
    mean = outcomes[main].conditions["armtried"].mean
    assert mean == pytest.approx(stored)
    if not task.variant.has_truth:
        assert not responses["target"].any()
        return
    assert ((responses["response"] == responses["target"]) == accuracy).all()
    if judged:
        assert mean == accuracy
    elif main == "error":
        errors = responses["response"].astype(float) - responses["truth"].astype(float)
        assert mean == pytest.approx(errors.abs().mean())


def translated(word):
    """Every key of `[words]` as this word, with the variables that it had."""

    def phrase(text, number=""):
        return " ".join([f"{word}{number}", *(found[0] for found in VARIABLE.finditer(text))])

    return {
        key: phrase(text) if isinstance(text, str) else [phrase(t, n) for n, t in enumerate(text)]
        for key, text in Words()
        if not isinstance(text, dict)
    }


def latin(*texts):
    return set(re.findall("[A-Za-z]+", " ".join(texts)))
