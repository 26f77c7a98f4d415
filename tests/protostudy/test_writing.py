"""A file, a folder or a set of files is written whole or not at all."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from protostudy.bundle import read_bundle, write_bundle
from protostudy.folders import StudyFolder
from protostudy.helpers.writing import (
    remove_leftovers,
    replacing,
    updating,
    was_interrupted,
    writing,
)
from tests.disasters import contents, full_disk, killed
from tests.studies import text_bundle

OLD = {"index": b"1", "both": b"1", "same": b"0", "inner/old": b"1"}
NEW = {"index": b"2", "both": b"2" * 99, "same": b"0", "other/new": b"2"}


def fill(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_file(folder, files):
    with writing(folder / "both") as partial:
        partial.write_bytes(files["both"])


def write_folder(folder, files):
    with replacing(folder / "whole") as new:
        fill(new, files)


def write_set(folder, files):
    with updating(folder, "index", lambda: [folder / name for name in OLD | NEW]) as new:
        fill(new, files)


@pytest.mark.parametrize("write", [write_file, write_folder, write_set])
def test_a_full_disk_changes_nothing_and_is_named(tmp_path, write):
    write(tmp_path, OLD)
    before = contents(tmp_path)
    with pytest.raises(OSError, match=tmp_path.name), full_disk(90):
        write(tmp_path, NEW)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("write", [write_file, write_folder, write_set])
def test_a_killed_writers_leftovers_go_with_the_next_write_of_anything(tmp_path, write):
    write(tmp_path, OLD)
    before = contents(tmp_path)
    assert killed(lambda: write(tmp_path, NEW), at=1)
    assert NEW["both"] in contents(tmp_path).values()
    with writing(tmp_path / "unrelated") as partial:
        partial.touch()
    assert contents(tmp_path) == before | {"unrelated": b""}


def test_a_folder_killed_at_any_moment_is_the_old_one_or_the_new(tmp_path):
    for moment in count(1):
        write_folder(tmp_path, OLD)
        if not killed(lambda: write_folder(tmp_path, NEW), at=moment):
            break
        assert contents(tmp_path / "whole") in (OLD, NEW)
    assert moment > 2
    assert contents(tmp_path) == {f"whole/{name}": content for name, content in NEW.items()}


def test_on_a_disk_that_cannot_swap_a_killed_writers_folder_is_put_back(tmp_path, monkeypatch):
    monkeypatch.setattr("protostudy.helpers.writing._swap", lambda *_: False)
    for moment in count(1):
        write_folder(tmp_path, OLD)
        if not killed(lambda: write_folder(tmp_path, NEW), at=moment):
            break
        remove_leftovers(tmp_path)
        assert contents(tmp_path / "whole") == (OLD if moment <= 2 else NEW)
    assert contents(tmp_path / "whole") == NEW


def test_a_bundle_is_read_after_a_kill_between_two_renames(tmp_path, monkeypatch):
    monkeypatch.setattr("protostudy.helpers.writing._swap", lambda *_: False)
    write_bundle(folder := StudyFolder(tmp_path), old := text_bundle())
    assert killed(lambda: write_bundle(folder, text_bundle(each=1)), at=2)
    assert read_bundle(folder) == old


def test_a_set_killed_at_any_moment_is_whole_or_says_that_it_is_not(tmp_path):
    own = {"inner/notes": b"mine"}
    fill(tmp_path, own)
    for moment in count(1):
        write_set(tmp_path, OLD)
        assert contents(tmp_path) == OLD | own
        if not killed(lambda: write_set(tmp_path, NEW), at=moment):
            break
        found = {name: data for name, data in contents(tmp_path).items() if name[0] != "."}
        if was_interrupted(tmp_path / "index"):
            del found["index"]
            assert found.items() < (OLD | own).items() or found.items() < (NEW | own).items()
        else:
            assert found in (OLD | own, NEW | own)
    assert moment > len(NEW)
    assert contents(tmp_path) == NEW | own


def test_writers_at_once_take_turns(tmp_path):
    sets = [dict.fromkeys(OLD, bytes([number])) for number in range(8)]
    with ThreadPoolExecutor(len(sets)) as pool:
        list(pool.map(lambda files: write_set(tmp_path, files), sets))
    assert contents(tmp_path) in sets


def test_a_link_is_written_through(tmp_path):
    fill(tmp_path / "real", {"both": b"1", "whole/old": b"1"})
    for name in ("both", "whole"):
        (tmp_path / name).symlink_to(tmp_path / "real" / name)
    write_file(tmp_path, NEW)
    write_folder(tmp_path, {"new": b"2"})
    assert contents(tmp_path / "real") == {"both": NEW["both"], "whole/new": b"2"}
