"""What an earlier release stored still opens, and what it offered is still there."""

import json
import shutil
from pathlib import Path
from random import Random

import httpx
import numpy as np
import pytest
from sqlalchemy import select

from analysis.analyse import analyse
from analysis.sources import load
from model.settings import ModelFile
from protostudy.bundle import read_bundle
from protostudy.errors import UserError
from protostudy.export import read_export, write_export
from protostudy.folders import StudyFolder, study_names
from protostudy.formats.codebook import CODEBOOK
from protostudy.helpers.schema import load_toml
from study.app import create_app
from study.definition.settings import read_settings
from study.definition.snapshot import take_snapshot
from study.export import load_export
from study.pages.build import build_page
from study.pages.sequence import arm_steps
from study.participation.budget import promises
from study.payments.accounts import open_ledger
from study.payments.earnings import load_earners
from study.preparation.check import check_study
from study.preparation.freeze import freeze_study
from study.simulation.run import in_process
from study.storage.connection import open_database
from study.storage.studies import current_snapshot, opened_snapshot
from study.storage.tables import Freeze, Participant, db
from tests.disasters import restore
from tests.fixtures.interface import public_interface
from tests.fixtures.make import SECRET_KEY
from tests.researcher import Researcher
from tests.studies import A_PICTURE, DECISION, Person, make_study
from tests.support import command

RELEASES = sorted(Path(__file__).with_name("fixtures").glob("v*"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request, tmp_path, monkeypatch):
    """A copy of the release's samples, whose instance folder is the test's."""
    monkeypatch.setenv("PROTOSTUDY_SECRET_KEY", SECRET_KEY)
    return shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)


@pytest.fixture
def client(release):
    transport = in_process(create_app())
    return httpx.Client(transport=transport, base_url="http://localhost", follow_redirects=True)


def test_the_database_still_gives_the_same_export(release):
    then, now = read_export(release / "export"), load_export("spam", "live")
    assert (now.design, now.sample, now.pages) == (then.design, then.sample, then.pages)
    assert now.manifest.preregistration == then.manifest.preregistration
    assert then.participants["state"].tolist() == ["finished", "screened_out", "finished", "active"]
    for table in CODEBOOK:
        # A place lapses with time.
        before, after = getattr(then, table), getattr(now, table).replace("lapsed", "active")
        if (release / "export" / f"{table}.csv").exists():
            assert after[before.columns].to_numpy().tolist() == before.to_numpy().tolist()
    assert load_export("shapes").images == {
        name: (release / "instance/shapes/bundle/images" / name).read_bytes()
        for name in take_snapshot(StudyFolder.existing("shapes")).sample.bundle.image_names()
    }


def test_a_ruling_is_a_deviation_also_in_an_export_with_no_table_of_them(release):
    for source in (release / "export", StudyFolder.existing("spam")):
        [deviation] = analyse(load(source)).preregistration.deviations
        assert deviation.now == "excluded by a researcher: A sample ruling"


def test_someone_under_way_finishes_and_nobody_is_paid_twice(release, client):
    person = Person(client, PROLIFIC_PID="halfway", SESSION_ID="s1")
    assert person.page.url.path == (release / "under-way.txt").read_text()
    assert person.heading == "Question 3 of 6"
    assert "cc=CDONE" in person.finish().text
    with open_database():
        assert open_ledger("spam") == []
        owed = {earner.worker for earner in load_earners("spam") if earner.owed}
        earned = sum(due.cents for e in load_earners("spam") for due in e.earned.values())
        settings = read_settings(StudyFolder.existing("spam"))
        assert earned < promises("spam", settings).earned.cents < 1.4 * earned
    assert owed == {"halfway", "unpaid"}
    assert "2 of 15" in Researcher(client).log_in().text


def test_a_running_study_can_be_amended_and_its_old_backup_catches_up(release):
    instance = release / "instance"
    shutil.copy(instance / "protostudy.db", instance / "backup")
    version = load_export("spam", "live").manifest.version
    (instance / "spam/pages/consent.md").write_text("Write to lab@example.org.")
    assert f"version {version}" in command("open", "spam", "--amend", "The address")
    assert "new version" not in command("check", "spam")
    command("withdraw", "spam", "unpaid"), command("close", "spam")
    restore(instance)
    printed = command("check", "spam")
    assert "has 1 withdrawal again" in printed and "recruiting is closed again" in printed


def test_a_running_study_takes_only_the_signals_that_its_consent_page_discloses(release, client):
    person = Person(client, PROLIFIC_PID="newcomer")
    disclosed = "To tell people from programs" in person.text
    assert disclosed == (read_export(release / "export").manifest.format > 1)
    person.consent(device="phone", screen="small").finish(copies=1, seconds=5)
    row = load_export("spam", "live").participants.iloc[-1]
    taken = ["copied" in row["flags"], "no_script" in row["flags"], row["device"] == "phone"]
    assert taken == [disclosed] * 3


def test_a_running_study_keeps_its_options_when_opened_again_or_amended(release, client):
    def options():
        return [(each := current_snapshot(folder)).settings.words.scale, each.version]

    folder = StudyFolder.existing("spam")
    assert ">Definitely not<" in Person(client, PROLIFIC_PID="halfway", SESSION_ID="s1").text
    with open_database():
        scale, version = options()
    assert scale[-1] == "Definitely not"
    command("open", "spam")
    (folder.pages / "consent.md").write_text("Write to lab@example.org.")
    command("open", "spam", "--amend", "The address")
    with open_database():
        assert options() == [scale, version]
        (folder.pages / "consent.md").write_text("Another version.")
        assert options()[0] == ()


def test_a_running_study_with_a_scale_of_its_own_gains_no_words_when_opened_again(release):
    with open_database():
        begun = opened_snapshot("spam")
    words = begun.settings.words.model_copy(update={"scale": tuple("abcde")})
    begun = begun.model_copy(
        update={"settings": begun.settings.model_copy(update={"words": words})}
    )
    folder = make_study("other", opened=False, words={"scale": list("abcde")})
    kept = take_snapshot(folder).in_format_of(begun)
    assert kept.format == 2
    assert kept.settings.words.first_answer.endswith("You may keep it or change it.")


def test_a_running_study_heads_its_phases_with_words_that_it_has_translated():
    phases = [{"name": name, "count": 2, "instructions": "Go on."} for name in "ab"]
    new = take_snapshot(make_study(opened=False, tasks=[DECISION | {"phases": phases}]))
    step = next(
        s for s in arm_steps(new, next(iter(new.arms.values())), Random(0)) if s.page == "phase"
    )
    assert build_page(new, step).heading == "Part 1 of 2"
    assert build_page(new.model_copy(update={"format": 2}), step).heading == "Your task"


def test_a_bonus_is_still_that_of_the_right_answers(release):
    export = load_export("spam", "live")
    right = (export.responses["correct"] == "1").groupby(export.responses["participant"]).sum()
    finished = export.participants.query("state == 'finished'").set_index("participant")
    assert finished["bonus"].to_dict() == {
        who: f"{0.05 * right[who]:.2f} USD" for who in finished.index
    }
    assert right[finished.index].any()


def test_the_study_files_and_bundle_are_still_the_same_version_as_frozen(release):
    assert {"spam", "shapes"} <= set(study_names())
    for folder in map(StudyFolder.existing, study_names()):
        with open_database():
            found = check_study(folder)
            versions = select(Participant.version).filter_by(study=folder.name)
            assert set(db.session.scalars(versions)) == {take_snapshot(folder).version}
            assert (found.errors, found.warnings) == ([], [])
            if frozen := db.session.get(Freeze, folder.name):
                db.session.delete(frozen)
                assert freeze_study(folder)[0].digest == frozen.digest
        assert len(load_export(folder.name).responses)


def test_the_starters_files_are_still_valid(release):
    folders = [StudyFolder(path) for path in sorted((release / "starters").iterdir())]
    later = [folder for folder in folders if folder.name in ("classifier", "prototypes")]
    folders = [folder for folder in folders if folder not in later]
    assert [len(read_settings(folder).tasks) for folder in folders] == [2, 1, 1, 1, 2]
    models = [load_toml(f.model_file, ModelFile) for f in folders if f.model_file.exists()]
    assert [bool(model.groups) for model in models] == [False, True, True, False]
    for folder in later:
        assert len(read_settings(folder).tasks) == 1
        assert folder.name == "classifier" or not load_toml(folder.model_file, ModelFile).groups


def test_the_archive_still_gives_the_same_numbers(release):
    then = json.loads((release / "archive-accuracy.json").read_text())
    now = analyse(load(release / "archive.zip")).tasks["recognition"]["accuracy"]
    assert {name: found.mean for name, found in now.conditions.items()} == pytest.approx(
        {name: found["mean"] for name, found in then["conditions"].items()}
    )
    for test in ("crossed", "bootstrap"):
        found, expected = getattr(now.contrasts[0], test), then["contrasts"][0][test]
        assert [*found.ci, found.p] == pytest.approx([*expected["ci"], expected["p"]])


def test_the_weights_still_give_the_same_predictions(release):
    from model.prototex import ProtoTEx

    then = json.loads((release / "weights-predictions.json").read_text())
    model = ProtoTEx.load(release / "weights")
    assert model.predict(then["texts"]) == then["predictions"]
    found = model.predict_proba(then["texts"])
    assert found == pytest.approx(np.array(then["probabilities"]), abs=2e-3)


def test_every_command_route_and_name_is_still_there(release):
    assert set((release / "interface.txt").read_text().splitlines()) - public_interface() == set()


@pytest.mark.parametrize(
    ("file", "read"),
    [
        ("instance/spam/study.toml", lambda path: read_settings(StudyFolder(path.parent))),
        ("starters/demo/model.toml", lambda path: load_toml(path, ModelFile)),
        ("instance/spam/bundle/bundle.json", lambda path: read_bundle(StudyFolder.named("spam"))),
        ("export/export.json", lambda path: read_export(path.parent)),
        (
            "export/export.json",
            lambda path: read_export(Path(shutil.make_archive(path.parent, "zip", path.parent))),
        ),
    ],
    ids=["study", "model", "bundle", "export", "archive"],
)
def test_a_newer_format_is_refused(release, file, read):
    (release / file).write_text('{"format": 99}' if file.endswith("json") else "format = 99")
    with pytest.raises(UserError, match=r"format 99, from a newer Protostudy.* Upgrade"):
        read(release / file)


def test_an_export_opens_whole_whatever_the_codebook_has_gained(release, monkeypatch, tmp_path):
    monkeypatch.setitem(CODEBOOK["responses"], "novel", "A later column.")
    header = (release / "export/responses.csv").read_text().partition("\n")[0]
    export = read_export(release / "export")
    assert list(export.responses) == header.split(",")
    write_export(export, tmp_path / "again")
    assert read_export(tmp_path / "again").responses.equals(export.responses)


def test_a_picture_that_format_1_could_not_show_starts_no_new_version():
    folder = make_study(opened=False)
    (folder.pages / "consent.md").write_text("![A page](page.png)")
    running = take_snapshot(folder).model_copy(update={"format": 1})
    shutil.copy(A_PICTURE, folder.pages / "page.png")
    assert take_snapshot(folder, [running]).version == running.version
    assert take_snapshot(folder).version != running.version
