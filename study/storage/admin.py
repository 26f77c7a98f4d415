"""The password of /admin, its sessions and its limit on tries, shared by every server."""

import hashlib
import secrets
from datetime import datetime, timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Mapped, mapped_column
from werkzeug.security import check_password_hash, generate_password_hash

from protostudy.errors import UserError
from study.storage.tables import Base, db, now

SHORTEST_PASSWORD = 12
TRIES, TRIES_PERIOD = 5, timedelta(minutes=5)
SESSION_LENGTH = timedelta(hours=12)


class TooManyTriesError(Exception):
    pass


class Admin(Base):
    """At most one row. Tries are counted for all visitors together, so no address is needed."""

    __tablename__ = "admin"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    password_hash: Mapped[str]
    tries: Mapped[int]
    counted_since: Mapped[datetime]


class AdminSession(Base):
    __tablename__ = "admin_sessions"

    key: Mapped[str] = mapped_column(primary_key=True)
    ends_at: Mapped[datetime]


def set_password(password: str) -> None:
    if len(password) < SHORTEST_PASSWORD:
        remedy = f"Use at least {SHORTEST_PASSWORD} characters."
        raise UserError("The password is too short.", remedy=remedy)
    hashed = generate_password_hash(password)
    db.session.merge(Admin(id=1, password_hash=hashed, tries=0, counted_since=now()))
    db.session.execute(delete(AdminSession))
    db.session.commit()


def password_hash() -> str | None:
    return db.session.scalar(select(Admin.password_hash))


def log_in(password: str) -> str | None:
    """A new session's token, or None if the password is wrong."""
    hashed = _spend_a_try()
    if not check_password_hash(hashed, password):
        return None
    token = secrets.token_hex(32)
    db.session.execute(update(Admin).values(tries=0))
    db.session.execute(delete(AdminSession).where(AdminSession.ends_at <= now()))
    db.session.add(AdminSession(key=_key(token, hashed), ends_at=now() + SESSION_LENGTH))
    db.session.commit()
    return token


def is_logged_in(token: str) -> bool:
    session = db.session.get(AdminSession, _key(token, password_hash()))
    return session is not None and session.ends_at > now()


def log_out(token: str) -> None:
    db.session.execute(delete(AdminSession).filter_by(key=_key(token, password_hash())))
    db.session.commit()


def _spend_a_try() -> str:
    """Count the try before the slow comparison, so that simultaneous ones cannot slip past."""
    over = Admin.counted_since <= now() - TRIES_PERIOD
    db.session.execute(update(Admin).where(over).values(tries=0, counted_since=now()))
    spend = update(Admin).where(Admin.tries < TRIES).values(tries=Admin.tries + 1)
    hashed: str | None = db.session.scalar(spend.returning(Admin.password_hash))
    db.session.commit()
    if hashed is None:
        raise TooManyTriesError
    return hashed


def _key(token: str, hashed: str | None) -> str:
    """Bound to the password, so a login that overlaps a change of password does not outlive it."""
    return hashlib.sha256(f"{token}/{hashed}".encode()).hexdigest()
