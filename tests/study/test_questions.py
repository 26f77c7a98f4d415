"""Further questions: where they stand, tick boxes, and "Other" with a box."""

import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from analysis.analyse import analyse
from analysis.data.covariates import read_covariates
from analysis.sources import load
from protostudy.design.questions import TrialQuestion
from protostudy.errors import UserError
from protostudy.export import read_export
from protostudy.helpers.schema import validate
from study.definition.words import Words
from study.export import load_export
from study.pages.forms import read_form
from tests.browsing import assert_accessible, click
from tests.researcher import Researcher, set_password
from tests.studies import DECISION, Person, make_study
from tests.study.test_mishaps_in_browser import PHONE, begin, press
from tests.support import command

WHY = {"name": "why", "kind": "choice", "question": "Why?", "options": ["Tone", "Facts"]}
TICKS = WHY | {"kind": "multiple", "other": True}
ALONE = DECISION | {"conditions": {"alone": {}}}
TYPED = 'Ærø <b>"مرحبا"</b> 🙂'


def asked(**settings):
    return validate(WHY | settings, TrialQuestion, "study.toml")


def read(question, form):
    content, messages = read_form([question.field("q", "why", Words())], form, Words(), "en")
    return messages.get("q", content)


def test_a_question_stands_below_the_main_answer_unless_it_is_asked_before():
    assert not asked().field("q1", "why", Words()).above
    assert asked(when="before").field("q1", "why", Words()).above


def test_the_values_of_a_question_are_what_its_options_store():
    assert asked().values == ("Tone", "Facts")
    assert asked(kind="scale").values == (1, 2)
    assert asked(other="Something else").values == ("Tone", "Facts", "other")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"multiple": True}, 'write `kind = "multiple"`'),
        ({"kind": "scale", "other": True}, "`other` is for"),
        ({"other": " "}, "`other` is empty"),
        ({"other": "Else", "options": ["Tone", "Other"]}, "'Other' could not be told from"),
        ({"other": "Tone"}, "'Tone' could not be told from"),
        ({"kind": "multiple", "options": ["A", "A"]}, "Two options are the same"),
    ],
)
def test_a_question_that_cannot_be_asked_is_refused_with_a_remedy(settings, message):
    with pytest.raises(UserError, match=message):
        asked(**settings)


def test_ticks_are_stored_in_the_options_order():
    assert read(asked(**TICKS), {"q.2": "2", "q.1": "1"}) == {"why": ["Tone", "Facts"]}
    assert read(asked(**TICKS), {"q.1": "2", "q.9": "9"}) == "Please answer this question."
    assert read(asked(**TICKS, required=False), {"q.other": " "}) == {"why": []}


def test_typing_chooses_other_and_no_text_is_dropped():
    one, several = asked(other="Else", required=False), asked(**TICKS)
    assert read(one, {"q.other": " Luck "}) == {"why": "other", "why:other": "Luck"}
    assert read(several, {"q.1": "1", "q.other": "Luck"})["why"] == ["Tone", "other"]
    for another in ("1", ""):
        assert (
            read(one, {"q": another, "q.other": "x"}) == "Please choose “Else”, or empty its box."
        )
    assert read(one, {"q": "3"}) == "Please fill in the box for “Else”."
    assert read(several, {"q.other": "x" * 2001}) == "Please shorten this to 2000 characters."
    assert read(one, {"q.other": ""}) == {}


def ticked_on(person):
    return re.findall(r'name="(q[\d.]+)" value="\d"[^>]* checked', person.text)


def test_a_refused_form_and_a_request_for_advice_keep_the_ticks_and_the_text(client):
    conditions = {"asking": {"show": ["prediction"], "reveal": "on_demand"}}
    make_study(tasks=[DECISION | {"conditions": conditions, "questions": [TICKS]}])
    person = Person(client).consent().until("Question 1")
    given = {"q1.2": "2", "q1.3": "3", "q1.other": "Luck"}
    assert person.send(answer="", **given).page.status_code == 422
    for _ in range(2):
        assert ticked_on(person) == ["q1.2", "q1.3"] and 'value="Luck"' in person.text
        person.send(reveal="", **given).reload()


@pytest.mark.usefixtures("no_figures")
def test_answers_reach_the_export_admin_and_report_and_an_archive_lacks_the_text(client, tmp_path):
    set_password()
    note = {"name": "note", "kind": "text", "question": "A note?", "required": False}
    folder = make_study(
        tasks=[ALONE | {"questions": [TICKS, note]}],
        questions=[TICKS | {"name": "used", "question": "Used?", "required": False}],
        analysis={"draws": 100},
        exclusion={"speeding_seconds": 0},
    )
    Person(client).consent().finish(**{"q1.1": "1", "q1.other": TYPED})
    Person(client).consent().until("Used?", **{"q1.1": "1", "q1.2": "2"}).finish()
    command("export", "spam", "--out", tmp_path / "out")
    export = read_export(tmp_path / "out")
    assert export.responses.filter(like="question:why")[::4].to_numpy().tolist() == [
        ['["Tone", "other"]', TYPED],
        ['["Tone", "Facts"]', ""],
    ]
    assert export.questionnaires[["question", "kind", "answer"]].to_numpy().tolist() == [
        ["used", "multiple", '["Tone", "other"]'],
        ["used:other", "text", TYPED],
        ["used", "multiple", "[]"],
    ]
    meanings = pd.read_csv(tmp_path / "out/codebook.csv").set_index("column")["meaning"]
    assert "JSON list" in meanings["question:why"] and "typed" in meanings["question:why:other"]

    researcher = Researcher(client).log_in()
    assert researcher.get("/admin/s/spam/comments").text.count(TYPED) == 5
    who = export.participants["participant"].iloc[0]
    assert f"Tone; Other: {TYPED}" in researcher.get(f"/admin/s/spam/participants/{who}").text

    command("archive", "spam")
    archive = read_export(folder.path / "spam.zip")
    assert list(archive.responses.filter(like="question:")) == ["question:why"]
    assert list(archive.questionnaires["question"]) == ["used", "used"]
    used, why = (each.everyone for each in analyse(load(folder.path / "spam.zip")).questions)
    assert (used.count, used.options) == (2, {"Tone": 1, "Facts": 0, "Other": 1})
    assert (why.count, why.options) == (8, {"Tone": 8, "Facts": 4, "Other": 4})


def test_a_multiple_choice_is_a_covariate_for_each_option(tmp_path):
    columns = pd.DataFrame({"used": ['["A", "B"]', "[]", '["B"]', ""]})
    found = read_covariates(columns, ["used"], tmp_path).fillna(-1).to_dict("list")
    assert found == {"used[A]": [1, 0, 0, -1], "used[B]": [1, 0, 1, -1]}


def test_simulated_participants_tick_and_type():
    one = WHY | {"name": "main", "other": True}
    make_study(tasks=[ALONE | {"questions": [TICKS, one]}], questions=[one])
    command("simulate", "spam", "--participants", 5)
    rows = load_export("spam").responses
    ticks = [json.loads(cell) for cell in rows["question:why"]]
    assert {len(each) for each in ticks} == {1, 2, 3}
    assert set(rows["question:main"]) == {"Tone", "Facts", "other"}
    assert ["other" in each for each in ticks] == list(rows["question:why:other"] != "")


def test_a_translation_is_asked_for_these_words_only_where_they_are_shown():
    make_study(language="de", opened=False)
    assert "other" not in re.findall(r"\w+", command("check", "spam").partition("English")[2])
    make_study(language="de", opened=False, questions=[TICKS])
    assert {"other", "other_needed", "multiple"} <= {*re.findall(r"\w+", command("check", "spam"))}


def test_the_box_and_the_ticks_work_by_keyboard_and_outlive_a_reload(any_browser, site):
    one = WHY | {"name": "main", "question": "Mainly?", "other": "Else", "when": "before"}
    make_study(questions=[TICKS | {"when": "before"}, one])
    page = begin(any_browser, site, **PHONE)
    ticks, alerts = page.get_by_role("checkbox"), page.get_by_role("alert")
    page.get_by_role("radio", name="Else").check()
    click(page, "button", "Continue")
    expect(alerts).to_have_text(["Please answer this question.", re.compile("box for “Else”")])
    for key in ("Space", "Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("Luck")
    page.reload()
    assert [tick.is_checked() for tick in ticks.all()] == [True, False, True]
    assert_accessible(page)
    page.get_by_role("textbox", name="Else").press_sequentially("Habit")
    ticks.last.uncheck()
    click(page, "button", "Continue")
    expect(alerts).to_have_text("Please choose “Other”, or empty its box.")
    ticks.last.check()
    # A program's text arrives without typing.
    page.evaluate("document.forms[0]['q2.other'].value += '!!!'")
    press(page)
    click(page, "label.option")
    press(page)
    export = load_export("spam")
    assert list(export.questionnaires["answer"]) == [
        '["Tone", "other"]',
        "Luck",
        "other",
        "Habit!!!",
    ]
    assert export.participants["untyped"][0] == "3"
