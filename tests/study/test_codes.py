"""A researcher's table of codes: from its columns to outcomes of the export."""

import pandas as pd
import pytest

from analysis.analyse import analyse
from analysis.sources import load
from protostudy.errors import UserError
from protostudy.export import read_export
from study.export import load_export
from study.preparation.launch import open_study
from study.storage.connection import open_database
from tests.studies import DECISION, Person, key, make_study, text_bundle, with_items
from tests.support import command

pytestmark = pytest.mark.usefixtures("no_figures")

TASK = DECISION | {"conditions": {"alone": {}, "advised": {"show": ["prediction"]}}}
EVERYONE_COUNTS = {"speeding_seconds": 0}


def planning(outcome):
    return {"contrasts": [{"a": "alone", "b": "advised", "outcome": outcome}], "draws": 100}


def answered(client, people=1, **settings):
    folder = make_study(**{"tasks": [TASK], "exclusion": EVERYONE_COUNTS} | settings)
    for _ in range(people):
        Person(client).consent().finish()
    return folder, load_export("spam").responses


def save(folder, rows, **codes):
    rows.assign(**codes).to_csv(folder.path / "codes.csv", index=False)


def outcomes(export):
    return export.responses.filter(like="outcome:").to_dict("list")


def said(*arguments, **options):
    return " ".join(command(*arguments, **options).split())


def test_columns_added_to_a_copy_of_the_responses_become_outcomes(client, tmp_path):
    folder, _ = answered(client, analysis=planning("outcome:tone=warm"))
    (folder.path / "outcomes.py").write_text("def one(row, events):\n    return 1", "utf-8")
    codes = {
        "polite": ["Yes", "no", "TRUE", ""],
        "errors": ["2", "0,5", "NA", "-1"],
        "tone": ["Warm", "cold", "", "WARM."],
        "_notes": "Names a colleague",
    }
    save(folder, load_export("spam").responses, **codes)
    printed = said("export", "spam", "--out", tmp_path / "out")
    expected = {
        "outcome:one": ["1"] * 4,
        "outcome:polite": ["1", "0", "1", ""],
        "outcome:errors": ["2", "0.5", "", "-1"],
        "outcome:tone=cold": ["0", "1", "", "0"],
        "outcome:tone=warm": ["1", "0", "", "1"],
    }
    export = read_export(tmp_path / "out")
    assert outcomes(export) == expected
    assert printed.count("Warning") == 1 and "lack a code: 'polite' for 1 of 4, 'err" in printed
    assert export.manifest.outcomes["outcome:errors"] == "Coded by the researchers."
    # A later export can be copied in turn, with or without the first columns.
    for again in ({}, codes):
        save(folder, export.responses, **again)
        assert outcomes(load_export("spam")) == expected


def test_a_plan_names_a_code_before_there_is_one_and_the_report_tests_it(client):
    folder = make_study(tasks=[TASK], analysis=planning("outcome:tone=warm"), opened=False)
    for step in ("check", "freeze"):
        assert "code them in a column 'tone' of codes.csv" in said(step, "spam")
    with open_database():
        open_study(folder)
    for _ in range(4):
        Person(client).consent().finish()
    rows = load_export("spam").responses
    tone = ["warm" if name == "advised" else "cold" for name in rows["condition"]]
    rows[["item", "participant"]].assign(tone=tone)[::-1].to_excel(folder.path / "codes.xlsx")
    command("archive", "spam")
    assert not read_export(folder.path / "spam.zip").manifest.preregistration.deviations
    warm = analyse(load(folder.path / "spam.zip")).tasks["recognition"]["outcome:tone=warm"]
    assert warm.contrasts[0].planned and warm.contrasts[0].difference == 1


def test_an_archive_has_the_codes_of_typed_answers_and_not_their_text(client):
    folder = make_study(tasks=[TASK | {"kind": "opinion", "answer": {"kind": "text"}}])
    Person(client).consent().finish(answer="=My own words")
    command("export", "spam", "--out", folder.path / "out")
    copy = pd.read_csv(folder.path / "out/responses.csv").assign(polite=[1, 0, 1, 1])
    copy.to_excel(folder.path / "Codes.XLSX", index=False, engine="openpyxl")
    assert "Warning" not in command("archive", "spam")
    archive = read_export(folder.path / "spam.zip")
    assert outcomes(archive) == {"outcome:polite": ["1", "0", "1", "1"]}
    assert not archive.responses["response"].any()


def test_rows_of_other_people_are_skipped_and_strays_are_named(client, tmp_path):
    folder, _ = answered(client)
    leaver = Person(client).consent().finish()
    Person(client, key=key("pilot")).consent().finish()
    rows = pd.concat([load_export("spam", mode).responses for mode in ("live", "pilot")])
    client.post(f"{leaver.page.url}/withdraw")
    (folder.pages / "instructions.md").write_text("Other words.", "utf-8")
    with open_database():
        open_study(folder, new_version=True)
    Person(client).consent().finish()
    latest = load_export("spam").responses
    rows = pd.concat([rows, latest, latest[:1].assign(item="item99")])[["participant", "item"]]
    save(folder, rows, tone=["old"] * 4 + ["secret"] * 4 + ["pilot"] * 4 + ["new"] * 5)

    printed = said("export", "spam", "--out", tmp_path / "out")
    assert "lines 6, 7, 8 and 9: These rows are left out" in printed and "Delete the" in printed
    assert "line 18: These rows match no answer" in printed and printed.count("Warning") == 3
    new = {"outcome:tone=new": ["1"] * 4, "outcome:tone=old": ["0"] * 4}
    export = read_export(tmp_path / "out")
    assert outcomes(export) == outcomes(load_export("spam")) == new
    older = read_export(tmp_path / "out", *export.manifest.other_versions)
    assert outcomes(older)["outcome:tone=old"] == ["1"] * 4


def test_an_id_is_found_although_a_spreadsheet_dropped_its_zeros(client):
    bundle = text_bundle()
    bundle = with_items(bundle, lambda n, _: {"id": f"{n:03}"}).model_copy(update={"methods": {}})
    folder, rows = answered(client, bundle=bundle)
    save(folder, rows, item=rows["item"].astype(int), errors=range(4))
    assert outcomes(load_export("spam")) == {"outcome:errors": ["0", "1", "2", "3"]}


def test_an_item_that_was_met_twice_is_told_apart_by_its_phase(client):
    phases = [{"name": "pre", "count": 4}, {"name": "post", "items_of": "pre"}]
    folder, rows = answered(client, tasks=[TASK | {"phases": phases}])
    save(folder, rows[["participant", "item"]], errors=range(8))
    with pytest.raises(UserError, match=r"line 2: There are 2 answers .* in a column phase"):
        load_export("spam")
    save(folder, rows[["participant", "item", "phase"]], errors=range(8))
    assert outcomes(load_export("spam")) == {"outcome:errors": list("01234567")}


def test_a_mistake_in_the_table_is_named(client, capsys):
    folder, rows = answered(client, people=6)
    (folder.path / "outcomes.py").write_text("def one(row, events):\n    return 1", "utf-8")
    ids = rows[["participant", "item"]]
    mistakes = {
        "would be the same outcome": ids.assign(One=1),
        "line 26: The answer .* is also coded on line 2": pd.concat([ids, ids]).assign(n=range(48)),
        "line 25: 'many' in column 'n' is not a plain number": ids.assign(n=[*range(23), "many"]),
        "24 categories.* _note": ids.assign(note=[f"Note {n}" for n in range(24)]),
        "line 2: A category in column 'note' has over 40": ids.assign(note="word " * 9),
        "'quote' occurs twice": ids.assign(quote=["Call 555-1234"] + [""] * 23),
        "no column named 'item'. Save it": ids[["participant"]].assign(n=1),
        "Two columns are named 'n'": ids.assign(n=1)[["participant", "item", "n", "n"]],
    }
    for message, table in mistakes.items():
        save(folder, table)
        with pytest.raises(UserError, match=message):
            load_export("spam")
    save(folder, ids, correct="yes")
    load_export("spam")
    assert "such as outcome:correct" in " ".join(capsys.readouterr().err.split())
    (folder.path / "codes.tsv").touch()
    with pytest.raises(UserError, match="Keep one"):
        load_export("spam")
