"""Sending simulated participants through a server's real pages."""

from collections.abc import Iterator
from contextvars import Context

import httpx
from flask import Flask
from sqlalchemy import delete, func, select

from protostudy.errors import UserError
from study.definition.snapshot import Snapshot
from study.pages.steps import Step
from study.participation.admission import find_participant
from study.participation.tokens import Pass, sign_pass
from study.simulation.browser import find_form
from study.simulation.crowd import Crowd
from study.storage.studies import load_snapshot
from study.storage.tables import Participant, Tally, db


def send_crowd(snapshot: Snapshot, crowd: Crowd, count: int, server: Flask | str) -> Iterator[None]:
    """Send `count` more participants to an application or an address, yielding after each."""
    address, transport = (
        (server, None) if isinstance(server, str) else ("http://localhost", in_process(server))
    )
    try:
        with httpx.Client(
            base_url=address, transport=transport, follow_redirects=True, timeout=60
        ) as client:
            yield from _take_part(client, snapshot, crowd, count)
    except httpx.TransportError as error:
        cause = f"The server at {address} does not answer ({error})."
        raise UserError(cause, place="--url", remedy="Start it, or leave out --url.") from None


def _take_part(
    client: httpx.Client, snapshot: Snapshot, crowd: Crowd, count: int
) -> Iterator[None]:
    name = snapshot.study
    via = next(iter(snapshot.settings.recruiters.accepted()))
    query = {"key": sign_pass(name, Pass("simulated")), "via": via}
    earlier = select(func.count()).select_from(Participant).filter_by(study=name, mode="simulated")
    first = db.session.scalars(earlier).one()
    for bot in map(crowd.bot, range(first, first + count)):
        page = client.get(f"s/{name}", params=query | {"bot": bot.worker})
        page = _send(client, page, {"consent": "agree"})
        while True:
            db.session.rollback()
            participant = find_participant(name, "simulated", via, bot.worker)
            if participant is None or participant.version != snapshot.version:
                raise _wrong_server(page, "it has another database or other study files")
            if participant.state != "active":
                break
            served = load_snapshot(participant.snapshot)
            # The plan is known up to its end, where the server extends it.
            met = served.arms[participant.arm].conditions if participant.arm else ()
            for stored in participant.plan[participant.position :]:
                for form in bot.forms(served, Step(**stored), met):
                    page = _send(client, page, form)
        yield


def in_process(app: Flask) -> httpx.WSGITransport:
    """A transport to `app`. Its requests must not share the caller's context and session."""
    return httpx.WSGITransport(lambda environ, respond: Context().run(app, environ, respond))


def erase_simulated(name: str) -> None:
    for table in (Participant, Tally):
        db.session.execute(delete(table).filter_by(study=name, mode="simulated"))
    db.session.commit()


def _send(client: httpx.Client, page: httpx.Response, values: dict[str, str]) -> httpx.Response:
    form = find_form(page.text)
    if page.status_code != 200 or form is None:
        raise _wrong_server(page, f"it answered with status {page.status_code} and no usable form")
    return client.post(page.url.join(form.action), data=form.hidden | values)


def _wrong_server(page: httpx.Response, symptom: str) -> UserError:
    return UserError(
        f"The server at {page.url.netloc.decode()} cannot be simulated against: {symptom}.",
        remedy="Give the command and the server the same instance, database and secret key.",
    )
