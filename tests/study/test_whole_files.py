"""What the commands leave on disk after a kill, a full disk or a second run."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from analysis.output.folder import publishing
from protostudy.errors import UserError
from protostudy.export import read_export
from protostudy.helpers.writing import remove_leftovers
from study.payments.files import write_files
from tests.disasters import contents, full_disk, killed
from tests.studies import GROUPING, REMARK, Person, group_bundle, make_study
from tests.support import command


@pytest.fixture
def out(client, tmp_path):
    """An export of one participant, from a study that now has two."""
    make_study()
    Person(client).consent().finish()
    command("export", "spam", "--out", tmp_path / "out")
    Person(client).consent().finish()
    return tmp_path / "out"


def withdraw(person):
    person.client.post(f"{person.page.url}/withdraw")


def test_a_full_disk_leaves_the_earlier_export(out):
    before = contents(out)
    with full_disk(1000):
        printed = command("export", "spam", "--out", out, fails=True)
    assert f"{out}: File too large" in printed
    assert contents(out) == before


def test_a_killed_export_is_never_read_in_part_and_the_next_mends_it(out):
    names = contents(out).keys()
    assert killed(lambda: command("export", "spam", "--out", out), at=1)
    assert len(read_export(out).responses) == 4
    remove_leftovers(out)
    assert killed(lambda: command("export", "spam", "--out", out), at=3)
    with pytest.raises(UserError, match=r"interrupted.*Export the study again"):
        read_export(out)
    command("export", "spam", "--out", out)
    assert (len(read_export(out).responses), contents(out).keys()) == (8, names)


def test_an_export_keeps_the_researchers_files_also_in_the_working_folder(out, monkeypatch):
    own = ["notes.R", "pages/ideas.md", f"images/{'a' * 32}.png", "versions/mine/responses.csv"]
    for name in own:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text("mine")
    (link := out.with_name("link")).symlink_to(out)
    monkeypatch.chdir(out)
    for folder in (link, Path()):
        command("export", "spam", "--out", folder)
        assert len(read_export(Path()).responses) == 8
        assert [name for name in own if Path(name).read_text() == "mine"] == own


def test_a_new_export_keeps_nothing_of_someone_who_withdrew(client, tmp_path):
    make_study(questions=[REMARK])
    Person(client).consent().finish(q1="Stays")
    first = Person(client).consent().finish(q1="A private remark")
    bundle, files = group_bundle(tmp_path)
    make_study(bundle=bundle, images=files, tasks=[GROUPING], items={"count": 6})
    second = Person(client).consent().finish()
    command("export", "spam", "--out", tmp_path / "out")
    assert b"private remark" in b"".join(contents(tmp_path / "out/versions").values())

    withdraw(first)
    withdraw(second)
    for folder in ("out", "fresh"):
        command("export", "spam", "--out", tmp_path / folder)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")
    assert b"private remark" not in b"".join(contents(tmp_path / "out").values())
    assert len(list(tmp_path.glob("out/versions/*"))) == 1


def keep_rows(file, rows):
    file.write_bytes(b"".join(file.read_bytes().splitlines(keepends=True)[: 1 + rows]))


def state_rows(folder, **rows):
    manifest = json.loads((folder / "export.json").read_text())
    manifest["rows"] = manifest.get("rows", {}) | rows
    (folder / "export.json").write_text(json.dumps(manifest))


def test_a_table_with_other_rows_is_refused_until_the_manifest_agrees(out):
    keep_rows(out / "responses.csv", 3)
    printed = command("report", out, fails=True)
    assert "responses.csv: The table has 3 rows, and was exported with 4." in printed
    assert 'set "responses" to 3 under "rows" in export.json' in printed
    state_rows(out, responses=3)
    assert len(read_export(out).responses) == 3


def test_an_export_of_format_1_that_was_cut_short_is_refused(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "fixtures/v1/export", tmp_path / "out")
    keep_rows(out / "responses.csv", 5)
    with pytest.raises(UserError, match=r'has \d of \d responses.*"rows": {"responses": 5}'):
        read_export(out)
    state_rows(out, responses=5)
    assert len(read_export(out).responses) == 5


@pytest.mark.parametrize("name", ["archive", "backup"])
def test_the_next_run_removes_a_killed_ones_copy(out, name):
    folder = out.with_name("copies")
    folder.mkdir()
    arguments = [name, *(["spam"] if name == "archive" else []), "--out", folder]
    assert killed(lambda: command(*arguments), at=1)
    assert all(path.name.startswith(".") for path in folder.iterdir())
    assert contents(folder)
    command(*arguments)
    assert len(contents(folder)) == 1


def test_a_full_disk_leaves_the_earlier_batch(tmp_path):
    write_files(tmp_path, {"prolific-bonus.txt": "a,1.00\n"}, "The first batch")
    before = contents(tmp_path)
    with pytest.raises(OSError, match="too large"), full_disk(100):
        write_files(tmp_path, {"prolific-bonus.txt": "b,12.00\n" * 20}, "The second batch")
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_the_earlier_report(tmp_path):
    (tmp_path / "report.html").write_text("Earlier")
    with (
        pytest.raises(OSError, match="too large"),
        ExitStack() as afterwards,
        publishing(tmp_path, "report") as new,
    ):
        (new / "report.html").write_text("A later page")
        afterwards.enter_context(full_disk(5))
    assert contents(tmp_path) == {"report.html": b"Earlier"}


def test_a_full_disk_leaves_the_ethics_document_and_no_half_draft(client):
    folder = make_study()
    command("ethics", "spam")
    command("freeze", "spam")
    (draft,) = folder.path.glob("preregistration-*.md")
    draft.unlink()
    Person(client)  # SQLite's side files stay, and need no room.
    before = contents(folder.path)
    for name in ("ethics", "freeze"):
        with full_disk(500):
            assert "File too large" in command(name, "spam", fails=True)
        assert contents(folder.path) == before
