"""Opinions, typed answers and edits."""

import pytest

from protostudy.export import read_export
from protostudy.scorers import SCORERS
from study.export import load_export
from tests.researcher import Researcher, set_password
from tests.studies import Person, make_study, prose_bundle, text_bundle, with_items
from tests.support import command

TEXT = {"kind": "text"}
TWO = {"one": {"show": ["alpha"]}, "other": {"show": ["beta"]}}


def study(kind, bundle=None, condition=None, opened=True, settings=(), **task):
    conditions = {"one": {"show": ["alpha"]} if condition is None else condition}
    task = {"name": "open", "kind": kind, "question": "Well?", "conditions": conditions} | task
    return make_study(
        bundle=bundle or prose_bundle(), tasks=[task], opened=opened, **dict(settings)
    )


def capitals(truth="Brasília|Brasilia"):
    facts = [{"truth": truth, "prediction": said} for said in ("brasilia.", "Rio")]
    bundle = with_items(prose_bundle(), lambda n, _: facts[n % 2])
    return bundle.model_copy(update={"labels": (truth, "brasilia.", "Rio")})


@pytest.mark.parametrize(
    ("typed", "truth", "right"),
    [
        ("  new\u00a0 YORK\n", "NYC | New York", True),
        ("NewYork.", "New York", True),
        ("Sa\u0303o Paulo", "São Paulo", True),
        ("STRASSE", "Straße", True),
        ("\uff21\uff22\uff11", "ab1", True),
        ("東 京。", "東京", True),
        ("\u200fمصر", "مصر", True),
        ("l\u2019eau", "l'eau", True),
        ("Sao Paulo", "São Paulo", False),
        ("1 1/2", "11/2", False),
        ("1,000", "1", False),
        ("York", "New York", False),
        ("\u200b", "a||b", False),
    ],
)
def test_a_typed_answer_is_right_if_it_is_an_accepted_form(typed, truth, right):
    assert SCORERS["accepted_forms"].score(typed, truth).correct is right


@pytest.mark.parametrize(
    ("draft", "edited", "distance", "kept"),
    [
        ("The cat sat down.", "The  cat\nsat down.", 0, 1),
        ("The cat sat down.", "A cat sat down. Twice", 2, 0.75),
        ("Café noir", "Cafe\u0301", 1, 0.5),
        ("我喜欢猫", "我喜欢狗", 1, 0.75),
        ("한국어 문장 하나", "한국어 문장 둘", 1, 0.666667),
    ],
)
def test_an_edit_is_measured_in_words(draft, edited, distance, kept):
    found = SCORERS["edit_distance"].export(edited, draft)
    assert (found["edit_distance"], found["words_kept"]) == (distance, kept)


def test_a_typed_answer_has_feedback_and_a_bonus_and_stays_out_of_an_archive(client, tmp_path):
    settings = {"pay": {"bonus_per_correct": "0.10 USD"}}
    study("decision", capitals(), answer=TEXT, practice=1, settings=settings)
    person = Person(client).consent().until("Practice 1").send(answer="Rio")
    assert "Not quite. The answer is “Brasília”." in person.text
    person.send().send(answer="BRASILIA").finish(answer="I am Somebody")
    export = load_export("spam")
    assert export.responses["correct"].tolist() == list("1000")
    assert sorted(export.responses["stratum"]) == ["model right"] * 2 + ["model wrong"] * 2
    assert export.participants["bonus"].tolist() == ["0.10 USD"]
    command("archive", "spam", "--out", tmp_path / "a.zip")
    archived = read_export(tmp_path / "a.zip").responses
    assert not archived["response"].any() and archived["correct"].tolist() == list("1000")
    set_password()
    assert "I am Somebody" in Researcher(client).log_in().get("/admin/s/spam/comments").page.text


def test_typed_answers_are_set_beside_the_models_in_the_export(client):
    condition = {"show": ["prediction"], "reveal": "after_answer"}
    study("decision", capitals(), condition, answer=TEXT)
    person = Person(client).consent().until("Question 1")
    for _ in range(4):
        person.send(answer="Brasília").send(answer="rio")
    rows = load_export("spam").responses.groupby("model_prediction")
    found = rows[["first_agrees", "agrees", "changed"]].first().T.to_dict("list")
    assert found == {"brasilia.": list("101"), "Rio": list("011")}


def test_the_box_starts_with_the_items_draft_or_else_the_methods_text(client):
    bundle = with_items(prose_bundle(), lambda n, _: {"draft": f"\n<b>Own {n}"} if n % 2 else {})
    study("editing", bundle, settings={"items": {"ids": ["item0", "item1"]}})
    Person(client).consent().finish()
    rows = load_export("spam").responses.set_index("item").sort_index()
    assert rows["draft"].tolist() == ["Message 1.0", "\n<b>Own 1"]
    assert rows["response"].tolist() == ["Message 1.0 1", "<b>Own 1 1"]
    assert rows["edit_distance"].tolist() == ["1", "1"]


def test_after_advice_people_go_on_from_their_own_edit(client):
    bundle = with_items(prose_bundle(), lambda *_: {"draft": "The draft"})
    study("editing", bundle, {"show": ["alpha"], "reveal": "after_answer"})
    person = Person(client).consent().until("Question 1").send(answer="My own draft")
    assert ">\nMy own draft</textarea>" in person.text


@pytest.mark.parametrize(
    ("added", "passed"), [("{}", "1"), ("\u0660{}", "1"), ("", "0"), ("7", "0")]
)
def test_the_check_of_an_editing_task_asks_for_a_number(client, added, passed):
    draft = " ".join(map(str, range(100)))
    study(
        "editing",
        with_items(prose_bundle(), lambda *_: {"draft": draft}),
        settings={"checks": [{}]},
    )
    person = Person(client).consent().until("Please type")
    number = person.form()[1]["answer"].split()[-1]
    person.send(answer=f"{draft} {added.format(number)}").finish()
    assert load_export("spam").checks["passed"].tolist() == [passed]


@pytest.mark.parametrize(
    ("task", "effect", "column", "means"),
    [
        ({"kind": "opinion"}, "--effect other=1", "rating", [3, 4]),
        (
            {"kind": "opinion", "answer": {"kind": "number", "min": 0, "max": 6}},
            "--effect other=-1",
            "rating",
            [3, 2],
        ),
        ({"kind": "editing"}, "--effect other=3", "edit_distance", [5, 8]),
        (
            {"kind": "opinion", "answer": {"kind": "choice", "options": ["5", "0"]}},
            "--effect other=0.4",
            "response",
            [2.5, 4.5],
        ),
        (
            {
                "kind": "opinion",
                "questions": [
                    {"name": "q", "kind": "scale", "question": "?", "options": list("abcde")}
                ],
            },
            "--shift q:other=1",
            "question:q",
            [3, 4],
        ),
    ],
)
def test_an_effect_can_be_simulated_on_each_outcome(database, task, effect, column, means):
    study(**task, conditions=TWO, design="within", settings={"items": {"count": 24}})
    command("simulate", "spam", "--participants", 6, *effect.split())
    rows = load_export("spam").responses
    found = rows[column].astype(float).groupby(rows["condition"]).mean()
    assert found.tolist() == pytest.approx(means, rel=0.25)
    assert found["other"] - found["one"] == pytest.approx(means[1] - means[0], rel=0.4)


def test_an_accuracy_cannot_be_simulated_where_nothing_is_right():
    study("opinion")
    said = command("simulate", "spam", "--participants", 1, "--accuracy", "one=1", fails=True)
    assert "No answer is right or wrong under 'one'" in said


def test_an_opinion_on_a_classifiers_advice_is_not_scored_against_the_truth(client):
    study("opinion", text_bundle(), {"show": ["prediction"]}, answer={"kind": "choice"})
    Person(client).consent().finish()
    rows = load_export("spam").responses
    assert set(rows["stratum"]) == {"all"} and not rows[["target", "correct"]].any(axis=None)


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"kind": "decision"}, 'has no truth. Import a column `truth`, or use "opinion"'),
        ({"kind": "decision", "answer": {"kind": "rating"}}, "cannot take an answer of kind"),
        ({"kind": "opinion", "answer": {"kind": "choice"}}, "needs two or more `options`"),
        ({"kind": "opinion", "answer": {"kind": "choice", "options": ["a", "a"]}}, "repeated"),
        (
            {
                "kind": "decision",
                "bundle": capitals(),
                "answer": {"kind": "choice", "options": ["a", "b"]},
            },
            "Only an opinion task",
        ),
        ({"kind": "editing", "condition": {}}, "has no text to edit"),
        ({"kind": "editing", "condition": {"show": ["alpha"], "reveal": "on_demand"}}, "held back"),
    ],
)
def test_a_senseless_design_is_refused(design, message):
    study(**design, opened=False)
    assert message in command("check", "spam", fails=True)
