"""A study's version and frozen record rest on a pinned form, and outlive any release."""

import pytest
from sqlalchemy import update

from protostudy.design.sample import Sample
from protostudy.formats.pinned import FORMAT_1, pinned
from protostudy.helpers.schema import Settings
from study.definition.settings import StudyFile, read_settings
from study.definition.snapshot import take_snapshot
from study.definition.words import Words
from study.export import load_export
from study.preparation.freeze import freeze_study
from study.storage.connection import open_database
from study.storage.studies import store_snapshot
from study.storage.tables import Freeze, Study, db
from tests.studies import DECISION, GROUPING, QUIZ, SIMULATION, Person, group_bundle, make_study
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
# As the first release computed them: the version, and the start of the frozen record's hash.
RELEASED = [
    ({}, "4bd5241862 d55feefca47371f2"),
    (EVERY_TABLE, "1fe913d5aa 668829a04f7e3e25"),
    (
        {"bundle": group_bundle()[0], "tasks": [GROUPING], "words": {"group": "G"}},
        "c09aadeeb0 d3a64c47f71aaac5",
    ),
]


@pytest.mark.parametrize(("settings", "hashes"), RELEASED, ids=["plain", "every table", "groups"])
def test_a_released_study_has_the_hashes_that_it_had(settings, hashes):
    folder = make_study(opened=False, **settings)
    with open_database():
        frozen, snapshot = freeze_study(folder)
    assert f"{snapshot.version} {frozen.digest[:16]}" == hashes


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


def test_a_key_is_left_out_by_its_place_and_not_by_its_name():
    settings = read_settings(make_study(opened=False, seed=1, analysis={"seed": 2}))
    form = pinned(settings, "settings", defaults=False, without=["settings.seed"])
    assert ("seed" in form, form["analysis"]) == (False, {"seed": 2})


def test_no_key_of_format_1_is_lost_or_has_another_default_but_for_wording():
    def tables(schema, node, place):
        if place.endswith(".candidates"):  # A method's parts are methods again.
            return
        if "$ref" in node:
            table = schema["$defs"][node["$ref"].rpartition("/")[2]]
            yield from tables(schema, table, place)
        if "properties" in node:
            yield place, node["properties"]
            for key, inner in node["properties"].items():
                yield from tables(schema, inner, f"{place}.{key}")
        for inner in [*node.get("anyOf", ()), node.get("items", {})]:
            yield from tables(schema, inner, place) if inner else ()
        for inner in [
            node.get("additionalProperties"),
            *node.get("patternProperties", {}).values(),
        ]:
            yield from tables(schema, inner, f"{place}.*") if isinstance(inner, dict) else ()

    now = {}
    for place, kind in {"settings": StudyFile, "sample": Sample}.items():
        now |= tables(schema := kind.model_json_schema(), schema, place)
    for place, released in FORMAT_1.items():
        assert released.keys() <= now[place].keys()
        for key, default in released.items():
            if place != "settings.words" and key != "format" and f"{place}.{key}" not in FORMAT_1:
                assert now[place][key].get("default") == default, f"{place}.{key}"


def test_a_study_stored_under_other_hashes_keeps_them(client):
    """The first release's hashes followed the order of `[words.labels]`."""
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
