"""Marking words, from the imported table to the browser and the export."""

import json
import re

import numpy as np
import pandas as pd
import pytest

from analysis.analyse import analyse
from analysis.data.dataset import from_table
from analysis.sources import load
from protostudy.bundle import Method, read_bundle
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from study.definition.snapshot import take_snapshot
from study.export import load_export
from study.pages.trials import answer_field, trial_at
from tests.browsing import assert_accessible, click, count
from tests.researcher import Researcher, set_password
from tests.studies import Person, make_study, prose_bundle, with_items, with_rows
from tests.study.conformance.suite import steps_of
from tests.study.looking import LAPTOP, PHONE, first_question, fits, go_on
from tests.support import command

FAMILY = "👨\u200d👩\u200d👧"
MIXED = f"{FAMILY} قال 👍🏽 إن iPhone 15 שָׁלוֹם 🇪🇬\r\ncafe\u0301 很好看 وهذا غير صحيح أبدا"
STORED = MIXED.replace("\r\n", "\n")
PLAIN = "The plot is thin, but the acting is superb. {}"
ANSWER = "Paris is in **Sp**ain, as [this](https://a.invalid) and $x^2$ say."


def span(text, phrase, score=1):
    return {"start": text.index(phrase), "end": text.index(phrase) + len(phrase), "score": score}


def reviews(text=PLAIN, truth="thin | acting is superb"):
    """With a truth, highlights, and two answers of models that each have theirs."""
    bundle = with_rows(
        with_items(prose_bundle(text, (), count=8), lambda *_: {"truth": truth}),
        lime=("highlights", [span(PLAIN, "lot"), span(PLAIN, "but", -1), span(PLAIN, "ing", 0)]),
        large=("prose", [{"text": ANSWER, "format": "markdown"}]),
        small=("prose", [{"text": "It is in Peru."}]),
    )
    marks = {
        "errors": ("large", span(ANSWER, "Sp**ain")),
        "doubt": ("large", span(ANSWER, "ris is")),
        "slips": ("small", span("It is in Peru.", "Peru")),
    }
    for name, (of, row) in marks.items():
        rows = {item.id: [row] for item in bundle.items}
        bundle.methods[name] = Method(kind="highlights", of=of, rows=rows)
    return bundle.model_copy(update={"labels": (truth,)})


def study(bundle=None, answer=None, condition=None, checks=(), **task):
    usual = {"name": "marks", "question": "Which words?", "conditions": {"only": condition or {}}}
    task = usual | {"answer": {"kind": "spans"} | (answer or {})} | task
    return make_study(bundle=bundle or reviews(), tasks=[task], checks=checks)


def ticks(*numbers):
    return {f"answer.{number}": "on" for number in numbers}


def ticked(person):
    return list(map(int, re.findall(r'name="answer\.(\d+)" checked', person.text)))


def first_row():
    return load_export("spam").responses.iloc[0]


def test_marks_are_exported_as_offsets_and_words_and_scored_against_the_truth(client):
    study()
    Person(client).consent().until("Question 1").send(**ticks(1, 2, 3, 8))
    row = first_row()
    assert (row["response"], row["target"]) == ("[[4, 17], [36, 43]]", "[[12, 17], [26, 43]]")
    assert (row["marked_text"], row["marked_words"]) == ("plot is thin, | superb.", "4")
    assert row["reference"] == "thin, | acting is superb."
    assert [float(row[name]) for name in ("overlap", "recall", "marked")] == [0.5, 0.5, 0.4]


def test_only_highlights_with_a_score_above_0_are_a_reference_and_none_reaches_the_page(client):
    study(answer={"against": "lime"}, kind="opinion")
    person = Person(client).consent().until("Question 1")
    assert "<mark" not in person.text and not ticked(person)
    assert person.text.count("plot") == 1
    person.send(answer="none")
    assert first_row()[["response", "reference", "precision"]].tolist() == ["[]", "plot", ""]


def test_each_models_text_has_its_own_reference_also_where_it_is_shown_with_highlights(client):
    conditions = {name: {"show": [name]} for name in ("small", "large", "doubt")}
    answer = {"text": "advice", "against": ["errors", "slips"]}
    study(answer=answer, design="within", conditions=conditions)
    Person(client).consent().finish(**ticks(3))
    rows = load_export("spam").responses.groupby("condition").first()
    assert rows["marked_text"].to_dict() == {"small": "Peru.", "large": "Spain,", "doubt": "Spain,"}
    assert set(rows["overlap"].astype(float)) == {1}
    assert [ANSWER[slice(*at)] for at in json.loads(rows["response"]["large"])] == ["Sp**ain,"]


@pytest.mark.parametrize(
    ("bundle", "answer", "message"),
    [
        (reviews(truth="thick"), {}, "in item 'item0': 'thick' is not in the text"),
        (reviews(truth="thin|is"), {}, "'is' is in the text 2 times"),
        (reviews(), {"against": "lme"}, "no method of highlights 'lme'. Did you mean 'lime'"),
        (reviews(), {"against": "large"}, "no method of highlights 'large'"),
        (reviews(), {"against": "errors"}, "No method in `against` highlights the text of item"),
        (reviews("\u200f"), {}, "no words to mark in item 'item0'"),
        (reviews("a " * 5001), {}, "5,001 words to mark"),
        (reviews(), {"text": "advice"}, "no text to edit or mark"),
    ],
)
def test_what_cannot_be_marked_or_scored_is_refused(bundle, answer, message):
    with pytest.raises(UserError, match=message):
        study(bundle, answer)


def test_an_answer_is_words_within_the_limit_or_nothing_and_a_refused_one_is_kept(client):
    study(answer={"max_words": 2})
    person = Person(client).consent().until("Question 1")
    for wrong in ({"answer": ""}, ticks(10), {"answer": "10"}, ticks(1) | {"answer": "none"}):
        assert "either mark some words or choose “Nothing to mark”" in person.send(**wrong).text
    assert person.send(**ticks(0, 4, 5)).page.status_code == 422
    assert ticked(person) == [0, 4, 5]


def test_the_longest_text_can_be_marked_whole(client):
    study(reviews("好" * 5000), kind="opinion")
    Person(client).consent().until("Question 1").send(**ticks(*range(5000)))
    assert first_row()["response"] == "[[0, 5000]]"


def test_a_second_answer_starts_from_the_first(client):
    study(condition={"show": ["lime"], "reveal": "after_answer"})
    person = Person(client).consent().until("Question 1").send(**ticks(0, 1))
    assert ticked(person) == [0, 1] and "<mark" in person.text
    person.send(**ticks(3))
    row = first_row()
    assert (row["first_response"], row["response"]) == ("[[0, 8]]", "[[12, 17]]")
    assert (float(row["first_overlap"]), float(row["overlap"])) == (0, 0.4)


def test_feedback_lessons_admin_and_the_ethics_document_give_words_and_no_offsets(client):
    phases = [{"name": "learn", "count": 1, "ask": False}, {"name": "test", "count": 4}]
    folder, expected = study(practice=1, phases=phases), "“thin,” “acting is superb.”"
    person = Person(client).consent().until("Practice").send(answer="none")
    assert f"Your answer: Nothing to mark. Expected: {expected}." in person.text
    assert "The plot is thin" in person.text
    assert expected in person.until('class="notice answer"').text
    person.finish(**ticks(0, 1, 8))
    set_password()
    page = f"/admin/s/spam/participants/{first_row()['participant']}"
    assert "“The plot” “superb.”" in Researcher(client).log_in().get(page).text
    command("ethics", "spam")
    assert f"“The”. Expected: {expected}" in (folder.path / "ethics.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("sent", "passed"), [({}, "1"), (ticks(0, 1, 2, 3), "0"), ({"answer": "none"}, "0")]
)
def test_an_attention_check_is_passed_by_marking_only_its_word(client, sent, passed):
    study(None, {"text": "advice"}, {"show": ["small"]}, checks=[{}], kind="opinion")
    Person(client).consent().until("Please mark only").send(**sent).finish()
    assert load_export("spam").checks["passed"].tolist() == [passed]


@pytest.mark.parametrize(("answer", "usual"), [({"against": "lime"}, 0.5), ({}, 0.25)])
@pytest.mark.parametrize("effect", [0, 0.2])
def test_a_simulated_effect_adds_to_an_opinions_main_outcome(answer, usual, effect):
    snapshot = take_snapshot(study(answer=answer, kind="opinion"))
    (task, trial), rng = trial_at(snapshot, steps_of(snapshot)[0]), np.random.default_rng(0)
    field, target = answer_field(task, trial), task.target(trial)
    sent = [task.answer.simulate_opinion(field, effect, z, rng) for z in rng.normal(size=2000)]
    given = [field.read(each, trial.words, "en")["response"] for each in sent]
    mean = np.mean([task.scorer.score(response, target).value for response in given])
    assert mean == pytest.approx(usual + effect, abs=0.03)


@pytest.mark.parametrize(
    ("task", "main"),
    [
        ({}, "overlap"),
        ({"kind": "opinion", "answer": {"against": "lime"}}, "overlap"),
        ({"kind": "opinion"}, "marked"),
    ],
)
def test_a_study_and_its_bare_table_have_the_same_main_outcome(client, task, main):
    folder = study(**task)
    for marks in (ticks(1, 3), {"answer": "none"}):
        Person(client).consent().finish(**marks)
    (rows := load_export("spam").responses).to_csv(table := folder.path / "bare.csv", index=False)
    expected = rows[main].astype(float).mean()
    for each in (load(folder), from_table(table, None)):
        assert each.tasks[0].main_outcome == main
        assert analyse(each).tasks["marks"][main].conditions["only"].mean == pytest.approx(expected)


def test_imported_truths_can_be_phrases_or_nothing_and_a_prediction_can_be_followed(tmp_path):
    (folder := StudyFolder.named("spam")).path.mkdir(parents=True)
    truths = ["thin|superb", "|", "plot is", "acting"]
    items = {"text": map(PLAIN.format, range(4)), "truth": truths, "prediction": "plot is"}
    pd.DataFrame(items).to_csv(tmp_path / "items.csv", index=False)
    command("import", "spam", "--items", tmp_path / "items.csv")
    study(read_bundle(folder), condition={"show": ["prediction"]})
    command("simulate", "spam", "--participants", 1, "--follow", "only=1")
    rows = load_export("spam").responses
    assert set(rows["reference"]) == {"thin, | superb.", "", "plot is", "acting"}
    assert set(rows["marked_text"]) == {"plot is"}


@pytest.fixture
def mixed(tmp_path):
    """A study of a table with Windows line ends, whose offsets count both of their characters."""
    StudyFolder.named("spam").path.mkdir(parents=True)
    items, rows = (tmp_path / name for name in ("items.csv", "rows.csv"))
    ids = list("abcd")
    pd.DataFrame({"id": ids, "text": MIXED}).to_csv(items, index=False)
    pd.DataFrame({"item": ids, **span(MIXED, "好看 وهذا")}).to_csv(rows, index=False)
    tables = ["--items", items, "--explanations", rows]
    command("import", "spam", *tables, "--method", "gold", "--kind", "highlights")
    study(read_bundle(StudyFolder.named("spam")), {"against": "gold"})


def at(page, number):
    """The middle of a word."""
    return page.evaluate(
        """number => {
          const [box] = document.querySelector(`[data-word="${number}"]`).getClientRects();
          return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        number,
    )


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def sent_words(page):
    go_on(page)
    assert first_row()["reference"] == "好看 وهذا"
    assert first_row()["source_text"] == STORED
    return [STORED[start:end] for start, end in json.loads(first_row()["response"])]


@pytest.mark.usefixtures("mixed")
class TestInABrowser:
    def test_a_mouse_clicks_and_drags_and_a_reload_loses_nothing(self, any_browser, site):
        page = first_question(any_browser, site)
        page.mouse.click(*at(page, 0))
        page.mouse.move(*at(page, 2))
        page.mouse.down()
        for number in (3, 12, 10):
            page.mouse.move(*at(page, number))
        page.mouse.up()
        page.mouse.click(*at(page, 5))
        page.reload()
        assert page.inner_text("[data-count]") == "Words marked: 9"
        assert sent_words(page) == [FAMILY, "👍🏽 إن iPhone", "שָׁלוֹם 🇪🇬\ncafe\u0301 很好"]

    def test_keys_follow_the_texts_direction_from_one_tab_stop(self, any_browser, site):
        page = first_question(any_browser, site)
        press(page, "Tab", "ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft")
        press(page, "Shift+ArrowRight", "End", "Space", "ArrowUp", "Home", "ArrowDown", "Enter")
        assert page.get_by_role("checkbox", checked=True).count() == 4
        assert page.get_by_role("checkbox", checked=True, name="أبدا").count() == 1
        press(page, "Tab", "Space")
        assert page.inner_text("[data-count]") == "Words marked: 0"
        press(page, "Space")
        assert sent_words(page) == ["👍🏽 إن", "看", "أبدا"]

    def test_a_finger_taps_and_slides_sideways_and_still_scrolls(self, browser, site):
        size = PHONE | {"height": 480}
        page = first_question(browser, site, size, has_touch=True, is_mobile=True)
        session = page.context.new_cdp_session(page)

        def slide(*points):
            for kind, (x, y) in zip(["touchStart", *["touchMove"] * 9], points, strict=False):
                touch = {"type": kind, "touchPoints": [{"x": x, "y": y}]}
                session.send("Input.dispatchTouchEvent", touch)
            session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

        page.touchscreen.tap(*at(page, 0))
        slide(at(page, 2), at(page, 3), at(page, 4), at(page, 7))
        x, y = at(page, 12)
        slide(*((x, y - up) for up in (0, 10, 40, 80, 80, 80)))
        page.wait_for_function("() => scrollY > 0")
        assert fits(page)
        assert_accessible(page)
        assert sent_words(page) == [FAMILY, "👍🏽 إن iPhone 15 שָׁלוֹם 🇪🇬"]
        page.context.close()

    def test_words_are_marked_without_javascript(self, browser, site):
        page = first_question(browser, site, java_script_enabled=False)
        for number in (7, 8):
            page.mouse.click(*at(page, number))
        assert "Drag" not in page.inner_text(".how")
        assert sent_words(page) == ["🇪🇬\ncafe\u0301"]
        page.context.close()


@pytest.mark.parametrize(
    ("text", "condition"),
    [("item", {}), ("advice", {"show": ["large"]}), ("advice", {"show": ["doubt"]})],
)
def test_a_text_to_mark_reads_as_it_does_unmarked(browser, site, text, condition):
    code = "def f(x):\n    if x:\n\treturn  {}"
    study(reviews(code), {"text": text}, condition, kind="opinion")
    page = first_question(browser, site, LAPTOP)
    click(page, "form button")
    assert (count(page, ".error"), count(page, ".markable a[href]")) == (1, 0)
    shown = page.inner_text(".markable :is(.written, .passage)")
    assert code[:-2] in shown if text == "item" else " in Spain, as this and" in shown
    assert bool(count(page, ".markable label mark")) == ("doubt" in str(condition))
    click(page, "[data-word='3']")
    assert count(page, ".error") == 0
    assert_accessible(page)
    page.context.close()
