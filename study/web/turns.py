"""A live panel's requests: sending a turn, and following its reply as it is written."""

import json
import time
from collections.abc import Callable, Iterator

from flask import Response, abort, g, redirect, request
from flask.typing import ResponseReturnValue
from sqlalchemy import select

from study.live.relay import TICK, Relay, relay
from study.live.turns import NotSentError, take_turn
from study.pages.forms import as_typed
from study.participation.admission import TurnedAwayError
from study.participation.current import Current, current
from study.participation.progress import ParticipantRow, find_row
from study.storage.tables import StoredEvent, StoredReply, db
from study.web.page import own_address, render_page
from study.web.reported import read_signals

SLEEP, STREAMING = "protostudy.sleep", "protostudy.streaming"
"""In a request's environment: how to wait without holding a thread, and that its reply will."""
_BETWEEN_SIGNS_OF_LIFE = 5
_LONGEST_STREAM = 120
"""The page then asks again."""


def send_turn(here: Current) -> ResponseReturnValue:
    """The button that was pressed has the panel's number, and perhaps a name of its own.

    A script sends only the panel's controls, and takes the panel out of the page that it gets.
    """
    participant, form, snapshot = here.participant, request.form, g.snapshot
    number, _, button = form["ask"].partition(" ")
    panels = {str(n): own for n, own in (here.page.trial.live if here.page.trial else {}).items()}
    if number not in panels:
        return redirect(own_address(), 303)
    prefix, scripted = f"panel{number}.", form.get("reply") == "panel"
    own = {k.removeprefix(prefix): as_typed(v) for k, v in form.items() if k.startswith(prefix)}
    kept = None if scripted else here.kept_form(form, read_signals(form, participant, snapshot))
    errors = {}
    try:
        take_turn(here, snapshot, panels[number], own, button, kept)
    except NotSentError as error:
        errors[f"panel{number}"] = str(error)
    except TurnedAwayError:
        db.session.rollback()
        return redirect(own_address(), 303)  # That page says why.
    now = find_row(participant.pseudonym)
    if not (now and now.state == "active" and now.position == participant.position):
        return redirect(own_address(), 303)
    if errors:
        return render_page(current(now, snapshot), form, errors), 422
    if scripted:
        return render_page(current(now, snapshot))
    return redirect(f"{own_address()}#panel{number}-end", 303)


def turns_owed(here: Current) -> dict[str, str]:
    """A message for each panel that needs more turns before the page can be answered."""
    return {
        f"panel{number}": advice.say_owed(trial) or trial.words.live_wait
        for number, (advice, trial) in (here.page.trial.live if here.page.trial else {}).items()
        if advice.owed(trial)
    }


def follow_reply(participant: ParticipantRow, reply: str) -> Response:
    """Server-sent events, each with the text that has been stored since the one before."""
    own = select(StoredReply.id).filter_by(id=reply).join(StoredEvent)
    if not db.session.scalar(own.where(StoredEvent.participant_id == participant.id)):
        abort(404)
    request.environ[STREAMING] = True
    pieces = _pieces(relay(), reply, request.environ.get(SLEEP, time.sleep))
    return Response(pieces, mimetype="text/event-stream", headers={"X-Accel-Buffering": "no"})


def _pieces(source: Relay, reply: str, sleep: Callable[[float], None]) -> Iterator[bytes]:
    """It runs in the event loop, and so must never touch the database."""
    sent, sent_at = 0, (start := time.monotonic())
    with source.following(reply):
        while (moment := time.monotonic()) < start + _LONGEST_STREAM:
            if (latest := source.latest.get(reply)) and not latest.writing:
                break
            text = latest.text if latest else ""
            if len(text) > sent or moment > sent_at + _BETWEEN_SIGNS_OF_LIFE:
                yield f"data: {json.dumps(text[sent:])}\n\n".encode()
                sent, sent_at = max(sent, len(text)), moment
            pause = 2 * TICK if sent else TICK / 4
            sleep(pause - moment % pause)  # All streams wake together, which costs less.
    yield b"event: end\ndata: 0\n\n"
