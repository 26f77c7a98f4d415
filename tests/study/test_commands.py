import json
import sqlite3
import zipfile
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from protostudy.folders import StudyFolder
from study.definition.settings import read_settings
from study.export import load_export
from study.preparation.starter import NEED_DATA, TEMPLATE_NAMES, write_starter
from study.storage.tables import Base, db
from tests.studies import DECISION, GROUPING, QUIZ, Person, group_bundle, make_study
from tests.study.databases import on_both_databases
from tests.support import command

WHY = {"name": "why", "kind": "text", "question": "Why?"}


@pytest.mark.parametrize("template", TEMPLATE_NAMES)
def test_each_starter_is_valid_and_accepts_plain_and_mturk_links(template, tmp_path):
    data = tmp_path / 'my "data" \\ é'
    data.mkdir()
    folder = StudyFolder.named("new")
    write_starter(folder, template, data if template in NEED_DATA else None)
    assert list(read_settings(folder).recruiters.accepted()) == ["link", "mturk"]
    assert len(list(folder.pages.glob("*.md"))) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init spam --template demo", "already exists"),
        ("init new --template prototx", "Did you mean 'prototex'?"),
        ("init new --template prototex --data nowhere", "nowhere: There is no such file"),
        ("open spma", "Did you mean 'spam'?"),
        ("pause spam", "never been opened"),
        ("export spam --out unused", "has no answers yet"),
        ("simulate spam --participants 1 --accuracy armplian=0.5", "Did you mean 'armplain'?"),
        ("simulate spam --participants 1 --accuracy armplain=75", "Write it like ME=0.75"),
    ],
)
def test_a_mistake_gets_its_cause_and_remedy(arguments, message):
    make_study(opened=False)
    assert message in command(*arguments.split(), fails=True)


@pytest.mark.usefixtures("database")
def test_simulated_participants_fill_the_arms_with_the_simulated_accuracy(database):
    make_study(items={"count": 20}, quiz=QUIZ, checks=[{}], questions=[WHY], opened=False)
    simulated = ["--accuracy", "armplain=0.3", "--accuracy", "armadvised=0.9"]
    command("simulate", "spam", "--participants", 40, *simulated)
    export = load_export("spam")
    answers = export.responses
    accuracy = (answers["response"] == answers["truth"]).groupby(answers["condition"]).mean()
    assert accuracy.to_dict() == pytest.approx({"armplain": 0.3, "armadvised": 0.9}, abs=0.08)
    assert export.participants["arm"].value_counts().tolist() == [20, 20]
    assert set(answers["mode"] + answers["excluded"]) == {"simulated0"}


def test_a_seed_repeats_a_simulation_also_through_a_real_server(serve):
    make_study(bundle=group_bundle()[0], tasks=[GROUPING], checks=[{}], opened=False)
    runs = []
    for route in ([], ["--url", serve().url]):
        command("simulate", "spam", "--participants", 4, "--fresh", "--careless", 0.5, *route)
        runs.append(load_export("spam").responses.drop(columns="participant"))
    assert len(runs[0]) == 16
    assert runs[0].equals(runs[1])


def test_participants_rotate_through_the_random_draws(client):
    few = {"design": "between", "conditions": {"armfew": {"examples": "few"}}}
    bundle = group_bundle(sets=1)[0]
    make_study(bundle=bundle, tasks=[GROUPING | few])
    pages = [Person(client).consent().until("Question 1").text for _ in range(4)]
    assert [bundle.examples["cluster0-0"].text in page for page in pages] == [True, False] * 2


def test_an_export_never_overwrites_other_files_or_another_mode(client, tmp_path):
    make_study()
    assert "1 simulated participant." in command("simulate", "spam", "--participants", 1)
    assert "other files" in command("export", "spam", "--out", tmp_path, fails=True)
    assert "1 simulated participant and" in command("export", "spam", "--out", tmp_path / "out")
    Person(client).consent().finish()
    refusal = command("export", "spam", "--out", tmp_path / "out", fails=True)
    assert "holds the simulated answers" in refusal


@pytest.mark.usefixtures("no_figures")
def test_an_archive_rebuilds_every_number_elsewhere_and_leaves_out_free_text(
    instance, tmp_path, monkeypatch
):
    make_study(questions=[WHY], recruiters={"prolific": {"completion_code": "SECRET99"}})
    command("simulate", "spam", "--participants", 10)
    command("report", "spam")
    for flags, present in ((["--free-text"], True), ([], False)):
        command("archive", "spam", "--out", tmp_path / "spam.zip", *flags)
        with zipfile.ZipFile(tmp_path / "spam.zip") as archive:
            everything = b"".join(map(archive.read, archive.namelist()))
        assert (b"A simulated answer." in everything, b"SECRET99" in everything) == (present, False)
    monkeypatch.setenv("PROTOSTUDY_INSTANCE", str(tmp_path / "elsewhere"))
    command("report", tmp_path / "spam.zip", "--out", tmp_path / "rebuilt")
    here, there = instance / "spam/report/results.json", tmp_path / "rebuilt/results.json"
    assert json.loads(here.read_text()) == json.loads(there.read_text())


def test_a_frozen_design_lists_each_later_deviation(client, instance):
    plan = {"contrasts": [{"a": "armplain", "b": "armadvised"}]}
    folder = make_study(analysis=plan)
    command("freeze", "spam")
    (draft,) = folder.path.glob("preregistration-*.md")
    assert "armadvised − armplain in accuracy" in draft.read_text()
    Person(client).consent().finish()
    frozen = load_export("spam").manifest.preregistration
    assert (frozen.digest in draft.read_text(), frozen.deviations) == (True, ())

    changed = {"analysis": plan | {"alpha": 0.1}, "exclusion": {"flags": ["speeding"]}}
    make_study(**changed, tasks=[DECISION | {"question": "Spam?"}])
    Person(client).consent().finish()
    assert "Keep that record" in command("freeze", "spam", fails=True)
    deviations = load_export("spam").manifest.preregistration.deviations
    assert {d.place: (d.frozen, d.now) for d in deviations} == {
        "tasks[1].question": ('"Is this spam?"', '"Spam?"'),
        "analysis.alpha": ("0.05", "0.1"),
        "exclusion.flags": ("absent", '["speeding"]'),
    }


@on_both_databases
def test_the_migrations_make_exactly_the_tables(database, app):
    with app.app_context(), db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_newer_database_is_refused(instance):
    make_study()
    with closing(sqlite3.connect(instance / "protostudy.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '999'")
    assert "format 999, from a newer Protostudy" in command("pause", "spam", fails=True)


def test_commands_name_the_instance_and_database_but_no_password(instance, monkeypatch):
    make_study()
    assert f"{instance}, database {instance}/protostudy.db" in command("close", "spam")
    monkeypatch.setenv("DATABASE_URL", f"postgres://me:hunter2@/lab?host={instance}")
    refusal = command("close", "spam", fails=True)
    assert "The database cannot be used" in refusal
    assert "hunter2" not in refusal
