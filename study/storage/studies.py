"""Studies in the database: their lock, their state, and their stored snapshots."""

import json

from flask import current_app
from sqlalchemy import select, update
from sqlalchemy.dialects import postgresql, sqlite

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import validate
from study.definition.snapshot import Snapshot, take_snapshot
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
        loaded[digest] = snapshot.stored_as(digest=row.digest, version=row.version)
    return loaded[digest]


def current_snapshot(folder: StudyFolder) -> Snapshot:
    """The study as its files are now, under any version that this experiment already has.

    That can be another than the files' own hash, since the first release also hashed the order of
    `[words.labels]`. Of several, the one that was last opened wins, and else the latest.
    """
    snapshot = take_snapshot(folder)
    opened = select(Study.snapshot).filter_by(name=folder.name).scalar_subquery()
    stored = (
        select(StoredSnapshot.version, StoredSnapshot.digest)
        .filter_by(study=folder.name)
        .order_by(
            StoredSnapshot.digest.is_not_distinct_from(opened).desc(),
            StoredSnapshot.created_at.desc(),
        )
    )
    for version, digest in db.session.execute(stored).all():
        if version == snapshot.version:
            break
        if load_snapshot(digest).experiment == snapshot.experiment:
            return snapshot.stored_as(version=version)
    return snapshot


def load_images(snapshot: Snapshot) -> dict[str, bytes]:
    names = sorted(snapshot.sample.bundle.image_names())
    return {name: db.session.get_one(Image, name).content for name in names}
