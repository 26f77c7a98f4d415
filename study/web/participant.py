"""A participant's one address. It always shows the page that the server says is next."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from flask import Blueprint, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from study.definition.snapshot import Snapshot
from study.pages.build import Page, build_page
from study.pages.filters import FILTERS
from study.pages.forms import InvalidFormError, read_form
from study.pages.steps import Step, share_done
from study.pages.trials import has_links
from study.participation import progress
from study.participation.admission import TurnedAwayError, check_return
from study.participation.journal import write_journal
from study.participation.tokens import read_participant, sign_participant
from study.participation.withdrawal import erase_answers
from study.recruiters.base import BadLinkError
from study.storage.studies import load_snapshot
from study.storage.tables import Participant, Study, db, now
from study.web.farewell import see_off
from study.web.render import pictures_of, render
from study.web.reported import read_count, read_signals

blueprint = Blueprint("participant", __name__, url_prefix="/s/<name>/p/<token>")
blueprint.record_once(lambda setup: setup.app.jinja_env.filters.update(FILTERS))


def page_url(participant: Participant) -> str:
    token = sign_participant(participant.study, participant.pseudonym)
    return url_for("participant.show", name=participant.study, token=token)


@blueprint.get("")
def show(name: str, token: str) -> str:
    participant = find_participant_row(name, token)
    g.already = request.args.get("already") == str(participant.position)
    if participant.state != "active":
        return see_off(participant.load(), f"{_here()}/withdraw")
    if participant.lapses_at <= now():
        try:
            check_return(db.session.get_one(Study, name), participant.load())
        except TurnedAwayError as refusal:
            return see_off(participant.load(), f"{_here()}/withdraw", refusal.reason)
    return _current_page(participant)


@blueprint.post("")
def answer(name: str, token: str) -> ResponseReturnValue:
    participant = find_participant_row(name, token)
    # A form from an earlier page, another tab or a second click is not for this position.
    position = read_count(request.form, "position")
    if participant.state != "active" or position != participant.position:
        return _not_stored(participant, position)
    snapshot, step = g.snapshot, as_shown(participant)
    page = _page_at(participant, step)
    if "reveal" in request.form:
        if progress.current_step(participant).awaits:
            sent = {field.name: request.form.get(field.name, "") for field in page.fields}
            progress.ask_for_advice(participant, sent, read_signals(request.form, snapshot))
    elif not (page.trial and page.trial.wait):
        settings = snapshot.settings
        try:
            content = read_form(page.fields, request.form, settings.words, settings.language)
        except InvalidFormError as invalid:
            return _render_page(participant, page, request.form, invalid.messages), 422
        if has_links(snapshot, step):
            content["clicks"] = read_count(request.form, "clicks")
        signals = read_signals(request.form, snapshot, page.fields)
        with suppress(TurnedAwayError):  # The next page says why.
            if not (moved := progress.record(participant, snapshot, content, signals)):
                return _not_stored(find_participant_row(name, token), position)
            # A script that asks for this makes Back and Refresh as safe as the redirect does.
            if moved.state == "active" and request.form.get("reply") == "page":
                return _current_page(moved)
    return redirect(_here(), 303)


@blueprint.route("/withdraw", methods=["GET", "POST"])
def withdraw(name: str, token: str) -> ResponseReturnValue:
    participant = find_participant_row(name, token).load()
    if request.method != "POST":
        return render("withdraw", back=page_url(participant))
    erase_answers(participant)
    write_journal(name)
    return redirect(page_url(participant), 303)


def find_participant_row(name: str, token: str) -> progress.ParticipantRow:
    participant = progress.find_row(read_participant(name, token))
    if participant is None:
        raise BadLinkError
    g.snapshot, g.mode = load_snapshot(participant.snapshot), participant.mode
    return participant


def as_shown(participant: progress.ParticipantRow) -> Step:
    """The current step, with its advice once that has been asked for, or waited for."""
    step = progress.current_step(participant)
    if step.reveal == "on_demand" and not participant.interim:
        return step
    if step.reveal == "after_wait" and progress.wait_left(participant, g.snapshot):
        return step
    return step.revealed()


def _not_stored(participant: progress.ParticipantRow, position: int | None) -> ResponseReturnValue:
    """On to their current page, which says so if the form's page had been answered."""
    told = (
        position is not None
        and position < participant.position
        and participant.plan[position]["page"] != "debrief"
        and participant.state != "withdrawn"
    )
    return redirect(f"{_here()}?already={participant.position}" if told else _here(), 303)


def _here() -> str:
    return request.script_root + request.path


def _current_page(participant: progress.ParticipantRow) -> str:
    page = _page_at(participant, as_shown(participant))
    return _render_page(participant, page, (participant.interim or {}).get("sent", {}))


def _page_at(participant: progress.ParticipantRow, step: Step) -> Page:
    if previous := progress.previous_answer(participant):
        return build_page(g.snapshot, step, previous)
    return _page_for_anyone(g.snapshot, step)


@lru_cache(maxsize=1024)
def _page_for_anyone(snapshot: Snapshot, step: Step) -> Page:
    """A page is needed twice: to show it, and to read its form."""
    return build_page(snapshot, step)


def _render_page(
    participant: progress.ParticipantRow,
    page: Page,
    sent: Mapping[str, str],
    errors: dict[str, str] | None = None,
) -> str:
    # Addresses are joined by hand because a page may have 600 pictures, and `url_for` is slow.
    images, here = f"{request.script_root}/s/{participant.study}/images", _here()
    snapshot, since = g.snapshot, progress.shown_since(participant)
    following = progress.following_step(participant) if snapshot.has_images else None
    ahead = following and following.foreseeable_from(as_shown(participant))
    return render(
        "page",
        page=page,
        position=participant.position,
        done=share_done(participant.plan, participant.position) if page.progress else None,
        errors=errors or {},
        sent=sent,
        wait=progress.wait_left(participant, snapshot) if page.trial and page.trial.wait else 0,
        since=since.timestamp(),
        age=(now() - since).total_seconds(),
        trap=snapshot.settings.exclusion.trap,
        action=here,
        has_images=snapshot.has_images,
        picture=lambda image: f"{images}/{image}",
        ahead=_pictures_at(snapshot, ahead) if ahead else (),
        credits_url=f"{here}/credits?position={participant.position}",
        withdraw_url=f"{here}/withdraw",
    )


@lru_cache(maxsize=1024)
def _pictures_at(snapshot: Snapshot, step: Step) -> Sequence[str]:
    return pictures_of(build_page(snapshot, step))
