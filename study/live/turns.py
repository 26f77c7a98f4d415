"""Taking a turn. It is stored, and its cost is counted, before its call is made."""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from sqlalchemy import Connection, insert, select
from sqlalchemy.sql.dml import ReturningInsert

from protostudy.advice.base_live import LiveAdvice
from protostudy.endpoints.call import Call
from protostudy.endpoints.reply import SIMULATED, Reply
from protostudy.trial import Trial
from protostudy.trial.events import Event
from study.definition.snapshot import Snapshot
from study.live.relay import relay
from study.participation.budget import promises
from study.participation.current import Current
from study.participation.events import hold_page
from study.participation.progress import ParticipantRow, renew_place
from study.recruiters.base import REAL_MODES
from study.storage.commits import commit_in_group
from study.storage.studies import inserting_if_absent, lock_study, opened_snapshot
from study.storage.tables import StoredEvent, StoredReply, db
from study.storage.usage import Account, calls_in_previews

_NEW_REPLY = insert(StoredReply)


class NotSentError(Exception):
    """It has the message for the participant."""


def take_turn(
    here: Current,
    snapshot: Snapshot,
    panel: tuple[LiveAdvice, Trial],
    form: Mapping[str, str],
    button: str,
    kept: dict[str, Any] | None,
) -> None:
    """`form` has the panel's controls, and `kept` the rest of a page that was sent whole.

    A page says how many turns it showed. So the same request is one turn, however often it comes.
    """
    (advice, trial), participant = panel, here.participant
    turns = advice.turns(trial.events)
    counts = {str(count): count for count in range(len(turns) + 1)}
    if (count := counts.get(form.get("turn", ""))) is None:
        raise NotSentError(trial.words.live_stale)
    try:
        sent = advice.accept(form, button, trial, turns[:count])
    except ValueError as error:
        raise NotSentError(str(error)) from None
    event = Event(advice.source, advice.event, f"{advice.source} {count}", here.seconds, sent)
    busy = any(turn.reply.writing for turn in turns)
    if count == len(turns) and advice.left(trial) > 0 and not busy:
        reply = Reply(id=secrets.token_hex(12))
        if participant.mode not in REAL_MODES and "stand_in" in form:
            reply = reply._replace(status="ok", content=advice.stand_in(trial), model=SIMULATED)
        call = _moved(advice.call(sent, trial), advice.settings.endpoint, participant, snapshot)
        renew_place(participant, snapshot)
        if _store_and_call(event._replace(reply=reply), kept, call, participant, snapshot):
            return
    page = {"participant_id": participant.id, "position": participant.position}
    if db.session.scalar(select(StoredEvent.data).filter_by(**page, key=event.key)) != sent:
        raise NotSentError(trial.words.live_stale)


def _store_and_call(
    event: Event,
    kept: dict[str, Any] | None,
    call: Call,
    participant: ParticipantRow,
    snapshot: Snapshot,
) -> bool:
    """False if the participant has moved on, or the page has an event with that key."""
    row: dict[str, Any] = event._asdict() | {"form": kept}
    row |= {"participant_id": participant.id, "position": participant.position}
    reply: Reply = row.pop("reply")
    currency = snapshot.settings.reward.currency
    account = Account(snapshot.study, currency, participant.pseudonym, participant.mode)

    def store(connection: Connection) -> bool:
        nonlocal reply
        held = hold_page(participant.id, participant.position)
        if not (number := held and connection.scalar(_new_event(connection.dialect.name), row)):
            return False
        if reply.writing and not _may_spend(call, participant, snapshot):
            reply = reply._replace(status="over_limit")
        connection.execute(_NEW_REPLY, reply._asdict() | {"event_id": number})
        if reply.writing:
            account.charge(call.most_cost, calls=1)
        return True

    if (stored := commit_in_group(store)) and reply.writing:
        relay().start(reply.id, call, account)
    return stored


@cache
def _new_event(dialect: str) -> ReturningInsert[int]:
    return inserting_if_absent(StoredEvent, dialect).returning(StoredEvent.id)


def _may_spend(call: Call, participant: ParticipantRow, snapshot: Snapshot) -> bool:
    """Nothing is reserved for a preview, a simulation or a made-up id. Those get what is left."""
    if participant.mode in REAL_MODES and participant.submission_status != "missing":
        return True
    lock_study(snapshot.study)
    spent = calls_in_previews(snapshot.study) if participant.mode == "preview" else -1
    # Their snapshot may be an old one, and the budget that holds is the open study's.
    budgets = (
        promises(each.study, each.costs).left
        for each in (snapshot, opened_snapshot(snapshot.study))
        if each
    )
    within = call.most_cost <= min(left.amount for left in budgets)
    return within and spent < snapshot.settings.limits.preview_calls


def _moved(call: Call, name: str, participant: ParticipantRow, snapshot: Snapshot) -> Call:
    """An address or key that was corrected after launch also reaches those already under way."""
    opened = opened_snapshot(snapshot.study) if participant.mode == "live" else None
    old, new = call.endpoint, opened.settings.endpoints.get(name) if opened else None
    if new is None or (new.model, new.receiver) != (old.model, old.receiver):
        return call
    return replace(call, endpoint=new.model_copy(update={"price": old.price}))
