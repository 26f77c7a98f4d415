"""`check` on studies that would run, and give a wrong page or no result."""

import re

import pytest

from study.definition.words import Words
from tests.studies import (
    DECISION,
    GROUPING,
    QUIZ,
    Person,
    class_bundle,
    group_bundle,
    make_study,
    text_bundle,
    within,
)
from tests.support import command

GROUPS = {"bundle": group_bundle()[0], "tasks": [GROUPING]}
FORCED = {"answer": {"kind": "choice", "unsure": False}}


def check(fails=False, **keys):
    make_study(opened=False, **keys)
    return command("check", "spam", fails=fails)


def planning(outcome):
    return {"contrasts": [{"a": "armplain", "b": "armadvised", "outcome": outcome}]}


def test_it_says_which_label_is_positive_and_what_follows():
    printed = check(bundle=text_bundle(("no", "yes"), positive=None))
    assert "No label is set as `positive`, so the first, “no”, counts as positive" in printed
    assert "TP is “no” predicted as “no”" in printed
    assert "5 is definitely “no”" in printed
    printed = check(bundle=text_bundle(("no", "yes"), positive=None), positive="yes")
    assert "FP is “no” predicted as “yes”" in printed
    assert "4 probably “yes”" in printed


def test_it_says_what_the_draw_leaves_out_and_what_cannot_be_balanced():
    assert "from 4 of the 40 classes" in check(bundle=class_bundle([(1, 1)] * 40))
    assert "from 4 of the 5 sets" in check(**GROUPS | {"bundle": group_bundle(sets=5)[0]})
    assert "balanced" not in check(tasks=[within(4)], items={"count": 8})
    printed = check(tasks=[within(4)], items={"count": 10})
    assert "A block has 2 to 3 items. The model is wrong on 1 to 2 of a block's items." in printed
    printed = check(bundle=class_bundle([(2, 2)] * 3), tasks=[within(2)])
    assert "The blocks of recognition differ in their number of 'class" in printed


@pytest.mark.parametrize(
    ("outcome", "keys"),
    [
        ("rating", {"tasks": [DECISION | FORCED]}),
        ("rating", {"bundle": class_bundle([(2, 2)] * 3)}),
        ("unsure", {"tasks": [DECISION | FORCED]}),
        ("confidence", {}),
        ("condition_rating", {}),
        ("simulability", {}),
        ("changed", {"tasks": [DECISION | {"answer_first": True}]}),
        ("over_reliance", {"items": {"strata": {"TP": 2, "TN": 2}}}),
        ("accuracy_model_right", {"items": {"strata": {"FP": 2}}}),
    ],
)
def test_a_contrast_on_what_is_never_collected_is_an_error(outcome, keys):
    expected = f"The condition 'armplain' collects no outcome '{outcome}'"
    assert expected in check(fails=True, analysis=planning(outcome), **keys)


@pytest.mark.parametrize("step", ["open", "freeze"])
def test_such_a_study_is_neither_opened_nor_frozen(step):
    make_study(opened=False, analysis=planning("confidence"))
    assert "collects no outcome 'confidence'" in command(step, "spam", fails=True)


@pytest.mark.parametrize(
    ("keys", "lost"),
    [
        ({"checks": [{}], "words": {"check": "Bitte wählen."}}, "option"),
        (
            {"checks": [{"kind": "nonsense", "statement": "S"}], "words": {"statement": "?"}},
            "statement",
        ),
        (GROUPS | {"words": {"group": "Gruppe"}}, "number"),
        ({"bundle": text_bundle(positive=None), "words": {"probably": "Eher"}}, "label"),
    ],
)
def test_a_phrase_without_which_the_page_cannot_be_answered_is_an_error(keys, lost):
    assert f"This lacks {{{{ {lost} }}}}, so nobody could answer" in check(fails=True, **keys)


def test_other_lost_variables_are_warnings_and_unused_phrases_are_nothing():
    assert "words.progress: This lacks {{ number }}" in check(words={"progress": "Frage"})
    unused = {"check": "Bitte wählen.", "group": "Gruppe", "progress": "Frage {{ number }}"}
    assert "with no warnings" in check(words=unused)


def test_a_running_study_with_such_a_fault_can_be_opened_again_and_is_warned():
    make_study(checks=[{}], words={"check": "Bitte wählen."}, analysis=planning("confidence"))
    printed = command("open", "spam")
    assert re.search(r"Warning: .*lacks \{\{ option", printed)
    assert re.search("Warning: .*collects no outcome", printed)


@pytest.mark.parametrize(
    "keys",
    [
        {"quiz": QUIZ, "checks": [{}, {"kind": "nonsense", "statement": "S"}]},
        {
            "bundle": text_bundle(positive=None),
            "tasks": [
                DECISION
                | {
                    "design": "within",
                    "practice": 1,
                    "confidence": True,
                    "answer_first": True,
                    "break_every": 1,
                    "rate_conditions": True,
                }
            ],
        },
        GROUPS,
    ],
)
def test_translating_what_it_lists_leaves_no_english_on_any_page(client, keys):
    printed = check(language="de", words={"agree": "Ja"}, **keys)
    asked = re.split(", | and ", re.search(r"still in English. Translate (.*)\.", printed)[1])
    usual = dict(Words())

    def translated(phrase):
        if isinstance(phrase, tuple):
            return list(map(translated, phrase))
        return " ".join(["Ü", *re.findall(r"\{\{.*?\}\}", phrase)])

    words = {key: translated(usual[key]) for key in [*asked, "agree"]}
    assert "with no warnings" in check(language="de", words=words, **keys)
    command("open", "spam")
    person, seen = Person(client), ""
    while "<form" in person.text:
        seen += person.text
        person.send(consent="agree")
    phrases = [
        p
        for key, value in usual.items()
        if key != "labels"
        for p in ([value] if isinstance(value, str) else value)
    ]
    starts = {start for phrase in phrases if len(start := phrase.partition("{{")[0]) > 1}
    assert [
        start for start in starts if re.search(rf'[>"]\s*{re.escape(start)}', seen + person.text)
    ] == []


def test_a_study_with_no_predictions_has_no_error_rate_to_tell():
    task = GROUPING | {"instructions": "It is wrong on {{ model_wrong }}."}
    folder = make_study(opened=False, **GROUPS | {"tasks": [task]})
    (folder.pages / "debrief.md").write_text("Thanks.\n{{model_wrong}}")
    printed = command("check", "spam", fails=True)
    for location in ("tasks[1].instructions", "debrief.md, line 2"):
        assert f"{location}: Nothing fills {{{{ model_wrong }}}}" in printed
