"""Writing and reading replies as they grow, and ending those that no server will finish.

SQLite's driver gives up Python's lock for each row, and a busy server is slow to give it back. So
what is done for many replies, many times a second, takes few statements, of at most one row.
"""

import json
from collections.abc import Collection, Mapping
from datetime import timedelta
from itertools import chain

from sqlalchemy import (
    ColumnElement,
    String,
    Update,
    and_,
    bindparam,
    case,
    cast,
    func,
    select,
    update,
)

from protostudy.endpoints.reply import WRITING, Reply
from study.storage.tables import StoredReply, UtcTime, db, now

LEASE = timedelta(seconds=12)
"""A server that has not written to a reply for so long has stopped. No lock is awaited longer."""

_LOST = and_(
    StoredReply.status == WRITING,
    StoredReply.alive_at < bindparam("lapsed", callable_=lambda: now() - LEASE, type_=UtcTime),
)
_AMONG = StoredReply.id.in_(bindparam("ids", expanding=True))
_ONE = update(StoredReply).filter_by(id=bindparam("reply"))
_ONE_UNFINISHED = _ONE.filter_by(status=WRITING)
_LINE = (
    StoredReply.id
    + " "
    + StoredReply.status
    + " "
    + func.coalesce(cast(StoredReply.content, String), "null")
)
_LINES = select(func.aggregate_strings(_LINE, "\n"), func.count(case((_LOST, 1)))).where(_AMONG)
_AT_ONCE, _SO_FAR = 24, ("content", "model")
_NAMES = [f"{name}{n}" for n in range(_AT_ONCE) for name in ("id", *_SO_FAR)]
_MEASURES = ("model", "input_tokens", "output_tokens", "first_seconds", "seconds", "detail")


def _growing() -> Update:
    """A statement of one size is compiled once. Rows that it is not given have no id."""
    ids = [bindparam(f"id{n}", type_=String) for n in range(_AT_ONCE)]

    def each(name: str) -> ColumnElement[object]:
        kind = StoredReply.__table__.c[name].type
        values = (bindparam(f"{name}{n}", type_=kind) for n in range(_AT_ONCE))
        return case(*zip(ids, values, strict=True), value=StoredReply.id)

    growing = update(StoredReply).filter_by(status=WRITING).where(StoredReply.id.in_(ids))
    return growing.values({name: each(name) for name in _SO_FAR})


_GROWING = _growing()


def store_so_far(replies: Mapping[str, Reply]) -> None:
    """By their ids. It renews their leases. The caller commits."""
    rows = [(key, reply.content, reply.model) for key, reply in replies.items()]
    for start in range(0, len(rows), _AT_ONCE):
        given = dict.fromkeys(_NAMES) | dict(zip(_NAMES, chain(*rows[start:]), strict=False))
        db.session.connection().execute(_GROWING, given | {"alive_at": now()})


def store_ended(key: str, reply: Reply) -> None:
    """One that was left or lost keeps its text. The caller commits."""
    connection, which = db.session.connection(), {"reply": key}
    measures = which | {name: getattr(reply, name) for name in _MEASURES}
    ending = measures | {"status": reply.status, "content": reply.content}
    if not connection.execute(_ONE_UNFINISHED, ending).rowcount:
        connection.execute(_ONE, measures)
        if reply.failed:  # They gave up on a call that was failing.
            connection.execute(_ONE.filter_by(status="left"), which | {"status": reply.status})


def read_replies(ids: Collection[str]) -> dict[str, Reply]:
    """The status and content of each that still exists."""
    if not ids:
        return {}
    lines, lost = db.session.connection().execute(_LINES, {"ids": list(ids)}).one()
    if lost:
        end_lost_replies()
    parts = (line.split(" ", 2) for line in lines.split("\n")) if lines else ()
    return {key: Reply(status, json.loads(content)) for key, status, content in parts}


def is_lost(reply: StoredReply | None) -> bool:
    return reply is not None and reply.status == WRITING and reply.alive_at < now() - LEASE


def end_lost_replies() -> None:
    """Their calls are not made again, since those may have been paid for."""
    if db.session.scalar(select(StoredReply.id).where(_LOST).limit(1)):
        _end(_LOST, "interrupted")


def leave_replies(ids: Collection[str]) -> None:
    """Their participant goes on, so they stay as that participant last saw them."""
    if ids:
        _end(StoredReply.id.in_(ids), "left")


def _end(which: ColumnElement[bool], status: str) -> None:
    ending = update(StoredReply).filter_by(status=WRITING).where(which).values(status=status)
    db.session.connection().execute(ending)
    db.session.commit()
    db.session.expire_all()
