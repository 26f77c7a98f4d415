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
    turns, stale = advice.turns(trial.events), NotSentError(trial.words.live_stale)
    counts = {str(count): count for count in range(len(turns) + 1)}
    if (count := counts.get(form.get("turn", ""))) is None:
        raise stale
    try:
        sent = advice.accept(form, button, trial, turns[:count])
    except ValueError as error:
        raise NotSentError(str(error)) from None
    if count < len(turns):
        if turns[count].sent != sent:
            raise stale
        return
    if advice.left(trial) <= 0 or (turns and turns[-1].reply.writing):
        raise stale

    call = _moved(advice.call(sent, trial), advice.settings.endpoint, participant, snapshot)
    event: dict[str, Any] = {"participant_id": participant.id, "position": participant.position}
    event |= {"key": f"{advice.source} {count}"}
    said = {"panel": advice.source, "name": advice.event, "data": sent}
    said |= {"seconds": here.seconds, "form": kept}
    currency, reply = snapshot.settings.reward.currency, Reply(id=secrets.token_hex(12))
    account = Account(snapshot.study, currency, participant.pseudonym, participant.mode)
    if (trying_out := participant.mode not in REAL_MODES) and "stand_in" in form:
        reply = reply._replace(status="ok", content=advice.stand_in(trial), model=SIMULATED)

    def store(connection: Connection) -> bool:
        nonlocal reply
        if not hold_page(participant.id, participant.position):
            return False
        if (number := connection.scalar(_new_event(connection.dialect.name), event | said)) is None:
            return False
        if reply.writing and trying_out and not _may_try_out(call, participant, snapshot):
            reply = reply._replace(status="over_limit")
        connection.execute(_NEW_REPLY, reply._asdict() | {"event_id": number})
        if reply.writing:
            account.charge(call.most_cost, calls=1)
        return True

    renew_place(participant, snapshot)
    if not commit_in_group(store):
        if db.session.scalar(select(StoredEvent.data).filter_by(**event)) != sent:
            raise stale
    elif reply.writing:
        relay().start(reply.id, call, account)


@cache
def _new_event(dialect: str) -> ReturningInsert[int]:
    return inserting_if_absent(StoredEvent, dialect).returning(StoredEvent.id)


def _may_try_out(call: Call, participant: ParticipantRow, snapshot: Snapshot) -> bool:
    """Nothing is reserved for a preview or a simulation, so it gets only what is left."""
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
