"""Ending the replies that no server will write to the end."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, select, update

from protostudy.endpoints.reply import WRITING
from study.storage.tables import StoredReply, db, now

LEASE = timedelta(seconds=12)
"""A server that has not written to a reply for so long has stopped. No lock is awaited longer."""


def is_lost(reply: StoredReply | Row[*tuple[Any, ...]] | None) -> bool:
    return reply is not None and reply.status == WRITING and reply.alive_at < now() - LEASE


def end_lost_replies() -> None:
    """Their calls are not made again, since those may have been paid for."""
    lost = StoredReply.alive_at < now() - LEASE
    if db.session.scalar(select(StoredReply.id).filter_by(status=WRITING).where(lost).limit(1)):
        _end(lost, "interrupted")


def leave_replies(ids: Collection[str]) -> None:
    """Their participant goes on, so they stay as that participant last saw them."""
    if ids:
        _end(StoredReply.id.in_(ids), "left")


def _end(which: ColumnElement[bool], status: str) -> None:
    ending = update(StoredReply).filter_by(status=WRITING).where(which).values(status=status)
    db.session.connection().execute(ending)
    db.session.commit()
    db.session.expire_all()
