"""Copying a running SQLite database."""

import sqlite3
from contextlib import closing
from pathlib import Path

from protostudy.errors import UserError
from protostudy.folders import instance_folder
from protostudy.helpers.writing import writing
from study.storage.connection import describe_database
from study.storage.tables import db, now


def backups_folder() -> Path:
    return instance_folder() / "backups"


def back_up(out: Path | None = None) -> Path:
    """Write a consistent copy that only its owner can read, since it holds recruiters' ids."""
    if db.engine.dialect.name != "sqlite":
        cause = "This command copies SQLite databases only."
        raise UserError(cause, file=describe_database(), remedy="Use pg_dump for PostgreSQL.")
    if out is None or out.is_dir():
        out = (out or backups_folder()) / f"protostudy-{now():%Y%m%dT%H%M%SZ}.db"
    if out.exists():
        raise UserError("This file exists.", file=out, remedy="Choose another name.")
    with writing(out) as copy:
        try:
            with closing(sqlite3.connect(describe_database())) as source:
                source.execute("VACUUM INTO ?", [str(copy)])
        except sqlite3.Error as error:
            cause = f"The copy failed: {error}."
            raise UserError(cause, file=out, remedy="Check the free space on the disk.") from None
        copy.chmod(0o600)
    return out
