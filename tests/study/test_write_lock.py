"""Waiting for SQLite's write lock."""

import sqlite3
from contextlib import closing

import pytest

from study.storage import write_lock
from study.storage.write_lock import PromptConnection


def test_a_write_tries_until_the_lock_is_free_or_its_time_is_up(tmp_path, monkeypatch):
    with (
        closing(sqlite3.connect(tmp_path / "db")) as other,
        closing(sqlite3.connect(tmp_path / "db", 0.5, factory=PromptConnection)) as own,
    ):
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE t (n); BEGIN IMMEDIATE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            own.cursor().execute("INSERT INTO t VALUES (1)")
        assert not own.in_transaction
        monkeypatch.setattr(write_lock.time, "sleep", lambda _: other.rollback())
        own.cursor().execute("INSERT INTO t VALUES (2)")
        own.commit()
        assert other.execute("SELECT n FROM t").fetchall() == [(2,)]
        assert own.execute("PRAGMA busy_timeout").fetchone() == (500,)
