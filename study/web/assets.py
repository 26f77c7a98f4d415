"""Pictures and their credits."""

import mimetypes
from collections.abc import Iterable

from flask import Blueprint, Response, abort, g, request, url_for
from sqlalchemy import select
from sqlalchemy.exc import NoResultFound

from protostudy.bundle import Credit
from study.pages.build import Page, build_page
from study.pages.credits import credits_so_far
from study.pages.steps import Step
from study.participation.progress import ParticipantRow, previous_answer
from study.storage.studies import load_image, load_snapshot
from study.storage.tables import Answer, StoredSnapshot, db
from study.web.participant import as_shown, find_participant_row
from study.web.render import pictures_of, render

blueprint = Blueprint("assets", __name__)


@blueprint.get("/s/<name>/images/<image>")
def image(name: str, image: str) -> Response:
    try:
        content = load_image(image)
    except NoResultFound:
        abort(404)
    forever = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(content, headers=forever, mimetype=mimetypes.guess_type(image)[0])


@blueprint.get("/s/<name>/credits/<digest>")
def credits(name: str, digest: str) -> str:
    if not db.session.scalar(select(StoredSnapshot.digest).filter_by(study=name, digest=digest)):
        abort(404)
    g.snapshot = load_snapshot(digest)
    # In the order of their hashes, which says nothing of their groups.
    return render("credits", pictures=_addressed(name, sorted(g.snapshot.credits.items())))


@blueprint.get("/s/<name>/p/<token>/credits")
def credits_of_page(name: str, token: str) -> str:
    """For the last page with an item, up to the position asked for, which they have reached."""
    participant = find_participant_row(name, token)
    steps = [Step(**step) for step in participant.plan]
    reached = min(participant.position, len(steps) - 1)
    asked = request.args.get("position", reached, type=int)
    if not 0 <= asked <= reached:
        abort(404)
    *earlier, position = [at for at in range(asked + 1) if steps[at].item] or [asked]
    to_come = steps[participant.position :] if participant.state == "active" else []
    shown = credits_so_far(g.snapshot, pictures_of(_as_met(participant, position)), to_come)
    return render(
        "credits",
        pictures=_addressed(name, shown.items()),
        partial=not shown.items() <= g.snapshot.credits.items(),
        earlier_url=f"?position={earlier[-1]}" if earlier else None,
    )


def _as_met(participant: ParticipantRow, position: int) -> Page:
    """Without any advice that they have not seen there."""
    then = participant._replace(position=position)
    step = Step(**participant.plan[position])
    if position == participant.position:
        step = as_shown(participant)
    elif answer := db.session.get(Answer, (participant.id, position)):
        step = step if answer.content.get("opened") is False else step.revealed()
    return build_page(g.snapshot, step, previous_answer(then))


def _addressed(name: str, credits: Iterable[tuple[str, Credit]]) -> list[tuple[str, Credit]]:
    return [(url_for("assets.image", name=name, image=image), each) for image, each in credits]
