"""A study's version and frozen record rest on a pinned form, and outlive any release."""

import re

import pytest
from sqlalchemy import update

from protostudy.design.pinned import FORMAT_1, pinned
from protostudy.design.sample import Sample
from protostudy.errors import UserError
from protostudy.helpers.schema import Settings
from study.definition.settings import StudyFile, read_settings
from study.definition.snapshot import take_snapshot
from study.definition.words import Words
from study.export import load_export
from study.preparation.freeze import freeze_study
from study.storage.connection import open_database
from study.storage.studies import store_snapshot
from study.storage.tables import Freeze, Study, db
from tests.studies import (
    DECISION,
    GROUPING,
    QUIZ,
    SIMULATION,
    Person,
    group_bundle,
    make_study,
    text_bundle,
)
from tests.support import command

EVERY_TABLE = {
    "format": 1,
    "seed": 3,
    "minutes": 7.5,
    "quiz_tries": 2,
    "language": "ja",
    "items": {"strata": {"FP": 1, "TP": 2}, "pool": 6, "min_words": 0},
    "tasks": [DECISION | {"design": "within", "practice": 1, "kind": "decision"}, SIMULATION],
    "quiz": QUIZ,
    "checks": [{}, {"kind": "nonsense", "statement": 'Ich bin "茶"\n'}],
    "questions": [{"name": "âge", "kind": "number", "question": "?", "min": 0, "max": 9.5}],
    "pay": {"fee_percent": {"prolific": 33.3}, "screen_out": "0.2 usd"},
    "exclusion": {"flags": ["speeding"], "speeding_seconds": 2},
    "analysis": {"contrasts": [{"a": "armplain", "b": "armadvised", "margin": 0.1}]},
    "words": {"labels": {"ham": "Gut", "spam": "Müll"}, "scale": list("abcde"), "agree": "😀\t"},
}
SHORT = {
    "conditions": {"a": {}, "b": {"examples": "nearest", "prediction": True}},
    "answer_first": True,
}
LONG = {"conditions": {"a": {}, "b": {"show": ["prediction", "nearest"], "reveal": "after_answer"}}}
MIXED = {
    "answer_first": True,
    "confidence": True,
    "conditions": {
        "a": {"prediction": True, "reveal": "at_once"},
        "b": {"show": ["nearest"]},
        "c": {"examples": "nearest", "labels": False, "reveal": "on_demand"},
        "d": {"prediction": False},
    },
}
# The version, and the start of the frozen record's hash, as released code computed them.
RELEASED = {
    "plain": ({}, "4bd5241862 d55feefca47371f2"),
    "every table": (EVERY_TABLE, "1fe913d5aa 668829a04f7e3e25"),
    "short keys": ({"tasks": [DECISION | SHORT]}, "a925f62ce5 8f7104e8a2553b00"),
    "long keys": ({"tasks": [DECISION | LONG]}, "ba79efb9ca 5e1d677c6d9f05e4"),
    "mixed keys": ({"tasks": [DECISION | MIXED]}, "07110d619d 5d9bcf560bf0430b"),
    "groups": (
        {"bundle": group_bundle()[0], "tasks": [GROUPING], "words": {"group": "G"}},
        "c09aadeeb0 d3a64c47f71aaac5",
    ),
}


@pytest.mark.parametrize(("settings", "hashes"), RELEASED.values(), ids=RELEASED)
def test_a_released_study_has_the_hashes_that_it_had(settings, hashes):
    folder = make_study(opened=False, **settings)
    with open_database():
        frozen, snapshot = freeze_study(folder)
    assert f"{snapshot.version} {frozen.digest[:16]}" == hashes


def test_short_keys_become_show_and_reveal():
    [task] = read_settings(make_study(opened=False, tasks=[DECISION | MIXED])).tasks
    assert [(own.show, task.timing(name).name) for name, own in task.conditions.items()] == [
        (("prediction",), "at_once"),
        (("nearest",), "after_answer"),
        (("nearest",), "on_demand"),
        ((), "at_once"),
    ]
    assert not re.search("examples|answer_first", task.model_dump_json())


@pytest.mark.parametrize(
    ("condition", "error"),
    [
        ({"examples": ["one", "two"]}, r"conditions\.c\.examples: Input should be a valid string"),
        ({"prediction": "lime"}, r"conditions\.c\.prediction: Input should be a valid boolean"),
        ({"prediction": True, "show": ["nearest"]}, r"conditions\.c: `show` lists every panel"),
        ("nearest", r"conditions\.c: A table of keys belongs here"),
    ],
)
def test_a_mistake_in_a_short_key_is_named(condition, error):
    task = DECISION | {"answer_first": True, "conditions": {"c": condition}}
    with pytest.raises(UserError, match=error):
        read_settings(make_study(opened=False, tasks=[task]))


def test_examples_can_name_a_method_that_is_called_like_a_built_in_panel():
    bundle = text_bundle()
    bundle = bundle.model_copy(update={"methods": {"confidence": bundle.methods["nearest"]}})
    task = DECISION | {"conditions": {"a": {"examples": "confidence"}}}
    snapshot = take_snapshot(make_study(bundle=bundle, tasks=[task], opened=False))
    [panel] = snapshot.settings.design().conditions["a"].advice(bundle)
    assert (snapshot.version, panel.name) == ("d98322f95b", "examples")


def test_rewriting_the_short_keys_is_neither_a_version_nor_a_deviation(client):
    make_study(tasks=[DECISION | SHORT])
    frozen = command("freeze", "spam")
    Person(client).consent()
    make_study(tasks=[DECISION | LONG], opened=False)
    assert "version a925f62ce5" in command("open", "spam")
    assert command("freeze", "spam") == frozen
    Person(client).consent().finish()
    manifest = load_export("spam").manifest
    assert (manifest.other_versions, manifest.preregistration.deviations) == ({}, ())


def test_setting_a_phrase_that_format_1_had_built_in_is_a_change(client):
    make_study()
    Person(client).consent()
    make_study(words={"scale": FORMAT_1["settings.words"]["scale"]}, opened=False)
    assert "The changes are in 'words.scale'." in command("open", "spam", fails=True)


def test_the_format_and_the_order_of_label_words_make_no_new_version():
    labels = [("spam", "Junk"), ("ham", "Fine")]
    one = take_snapshot(make_study(opened=False, format=1, words={"labels": dict(labels)}))
    other = take_snapshot(make_study(opened=False, words={"labels": dict(labels[::-1])}))
    assert one.version == other.version


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"answer": {"kind": "choice"}}),
        ({"answer": {"kind": "five_point"}}, {"answer": {"kind": "choice"}}),
        ({"answer": {"kind": "choice", "unsure": False}}, {"answer": {"kind": "choice"}}),
        (
            {"conditions": {"c": {"show": ["prediction", "nearest"]}}},
            {"conditions": {"c": {"show": ["nearest", "prediction"]}}},
        ),
    ],
)
def test_a_later_key_counts_once_it_is_used(one, other):
    first, second = (
        take_snapshot(make_study(opened=False, tasks=[DECISION | keys])) for keys in (one, other)
    )
    assert first.version != second.version


@pytest.mark.parametrize("defaults", [True, False])
def test_new_keys_their_order_and_reworded_phrases_change_no_form(defaults):
    class First(Settings):
        novel: int = 7
        language: str = "en"

    class LaterWords(Words):
        novel: str = "A new phrase"
        agree: str = "Reworded"

    class Later(StudyFile, First):
        words: LaterWords = LaterWords()

    now = read_settings(make_study(opened=False, language="de", seed=2))
    later = Later.model_validate(now.model_dump(exclude_unset=True))
    assert list(Later.model_fields) != [*StudyFile.model_fields, "novel"]
    forms = [pinned(settings, "settings", defaults=defaults) for settings in (now, later)]
    assert repr(forms[0]) == repr(forms[1])


def test_a_key_is_left_out_by_its_location_and_not_by_its_name():
    settings = read_settings(make_study(opened=False, seed=1, analysis={"seed": 2}))
    form = pinned(settings, "settings", defaults=False, without=["settings.seed"])
    assert ("seed" in form, form["analysis"]) == (False, {"seed": 2})


def test_no_key_of_format_1_is_lost_or_has_another_default_but_for_wording():
    def tables(schema, node, location):
        if location.endswith(".candidates"):  # A method's parts are methods again.
            return
        if "$ref" in node:
            table = schema["$defs"][node["$ref"].rpartition("/")[2]]
            yield from tables(schema, table, location)
        if "properties" in node:
            yield location, node["properties"]
            for key, inner in node["properties"].items():
                yield from tables(schema, inner, f"{location}.{key}")
        for inner in [*node.get("anyOf", ()), node.get("items", {})]:
            yield from tables(schema, inner, location) if inner else ()
        for inner in [
            node.get("additionalProperties"),
            *node.get("patternProperties", {}).values(),
        ]:
            yield from tables(schema, inner, f"{location}.*") if isinstance(inner, dict) else ()

    now = {}
    for location, kind in {"settings": StudyFile, "sample": Sample}.items():
        now |= tables(schema := kind.model_json_schema(), schema, location)
    # A task and a condition take these keys without having them. `RELEASED` pins their defaults.
    now["settings.tasks"]["answer_first"] = {"default": False}
    now["settings.tasks.conditions.*"] |= {"examples": {}, "prediction": {"default": False}}
    # Every item of format 1 has a truth, so none takes this default.
    assert now["sample.bundle.items"]["truth"].pop("default") == ""
    for location, released in FORMAT_1.items():
        assert released.keys() <= now[location].keys()
        for key, default in released.items():
            if (
                location != "settings.words"
                and key != "format"
                and f"{location}.{key}" not in FORMAT_1
            ):
                assert now[location][key].get("default") == default, f"{location}.{key}"


def test_a_study_stored_under_other_hashes_keeps_them(client):
    """Format 1's hashes followed the order of `[words.labels]`."""
    folder = make_study(opened=False, words={"labels": {"spam": "Junk", "ham": "Fine"}})
    with open_database():
        digest = store_snapshot(take_snapshot(folder).stored_as(version="released00"), folder)
        db.session.execute(update(Study).values(snapshot=digest, state="open"))
        db.session.add(Freeze(study="spam", snapshot=digest, digest="f" * 64, answers_before=0))
        db.session.commit()
    Person(client).consent().finish()
    assert "with no warnings" in command("check", "spam")
    assert "version released00" in command("open", "spam")
    assert "f" * 64 in command("freeze", "spam")
    Person(client).consent().finish()
    export = load_export("spam")
    assert export.participants["version"].tolist() == ["released00"] * 2
    assert export.manifest.preregistration.deviations == ()
