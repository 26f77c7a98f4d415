"""Studies in the database: their lock, their state, and their stored snapshots."""

import json

from flask import current_app
from sqlalchemy import select, update
from sqlalchemy.dialects import postgresql, sqlite

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import validate
from study.definition.snapshot import Snapshot
from study.storage.tables import Base, Image, StoredSnapshot, Study, db


def insert_if_absent(table: type[Base], **values: object) -> None:
    insert = sqlite.insert if db.engine.dialect.name == "sqlite" else postgresql.insert
    db.session.execute(insert(table).values(**values).on_conflict_do_nothing())


def lock_study(name: str) -> Study:
    """Hold the study until this transaction ends.

    Only a write serialises SQLite and PostgreSQL alike. To rule out deadlock, a transaction
    that also changes an existing participant does that first.
    """
    taken = update(Study).where(Study.name == name).values(turn=Study.turn + 1).returning(Study)
    return db.session.scalars(taken, execution_options={"populate_existing": True}).one()


def store_snapshot(snapshot: Snapshot, folder: StudyFolder) -> str:
    """Keep the snapshot and its pictures for good, and return its digest."""
    stored = select(StoredSnapshot.digest).where(StoredSnapshot.digest == snapshot.digest)
    if db.session.scalar(stored):
        return snapshot.digest
    insert_if_absent(Study, name=snapshot.study)
    for name in sorted(snapshot.sample.bundle.image_names()):
        path = folder.bundle / "images" / name
        if not path.is_file():
            raise UserError("The picture is missing.", file=path, remedy="Make the bundle again.")
        insert_if_absent(Image, name=name, content=path.read_bytes())
    insert_if_absent(
        StoredSnapshot,
        digest=snapshot.digest,
        study=snapshot.study,
        version=snapshot.version,
        content=snapshot.model_dump_json(),
    )
    db.session.commit()
    return snapshot.digest


def load_snapshot(digest: str) -> Snapshot:
    loaded: dict[str, Snapshot] = current_app.extensions.setdefault("snapshots", {})
    if digest not in loaded:
        row = db.session.get_one(StoredSnapshot, digest)
        snapshot = validate(json.loads(row.content), Snapshot, f"The stored study {row.study!r}")
        # The hashes are those under which it was stored, whatever a later release would compute.
        vars(snapshot).update(digest=row.digest, version=row.version)
        loaded[digest] = snapshot
    return loaded[digest]


def load_images(snapshot: Snapshot) -> dict[str, bytes]:
    names = sorted(snapshot.sample.bundle.image_names())
    return {name: db.session.get_one(Image, name).content for name in names}
