"""Storing what happens within a page, and reading it back."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, select, update

from protostudy.trial.events import ERROR, LONGEST_EVENT, MOST_EVENTS, Event, as_json
from study.storage.replies import end_lost_replies, is_lost
from study.storage.tables import Participant, StoredEvent, db

_ALL = select(StoredEvent).filter_by(participant_id=bindparam("who")).order_by(StoredEvent.id)
_ON_PAGES = _ALL.where(StoredEvent.position.in_(bindparam("positions", expanding=True)))
_HOLD = (
    update(Participant)
    .filter_by(id=bindparam("who"), position=bindparam("at"), state="active")
    .values(position=Participant.position)
)


def hold_page(who: int, position: int) -> bool:
    """Lock the participant if they are still there, so that no answer or withdrawal slips in."""
    return bool(db.session.connection().execute(_HOLD, {"who": who, "at": position}).rowcount)


def store_events(
    who: int, position: int, events: Sequence[Event], form: dict[str, Any] | None = None
) -> list[Event]:
    """Append those that are new, if the participant is still on that page.

    An event that passes a limit is not stored. Its panel gets an error instead, which is returned.
    """
    if not hold_page(who, position):
        db.session.rollback()
        return []
    page = {"participant_id": who, "position": position}
    keys, errors = set(db.session.scalars(select(StoredEvent.key).filter_by(**page))), []
    for event in events:
        # The server's own events, such as a request for advice, have no panel and no limit.
        if event.panel and event.key not in keys and (excess := _excess(event, len(keys))):
            errors += [event := event._replace(name=ERROR, data=excess)]
        if event.name == ERROR:
            event = event._replace(key=f"{ERROR} {event.panel}")
        if event.key not in keys:
            keys.add(event.key)
            db.session.add(StoredEvent(**page, **event._asdict(), form=form))
    db.session.commit()
    return errors


def _excess(event: Event, stored: int) -> str | None:
    if len(as_json(event.data)) > LONGEST_EVENT:
        return f"The value of “{event.name}” has more than {LONGEST_EVENT:,} characters as JSON."
    if stored >= MOST_EVENTS and event.name != ERROR:
        return f"A page can store {MOST_EVENTS} events, and this one has logged more."
    return None


def stored_events(who: int, *positions: int) -> Sequence[StoredEvent]:
    """On those pages or, without any, on all."""
    found, given = _ON_PAGES if positions else _ALL, {"who": who, "positions": positions}
    events = db.session.scalars(found, given).all()
    if any(is_lost(event.reply) for event in events):
        end_lost_replies()
        return db.session.scalars(found, given).all()
    return events
