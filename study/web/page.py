"""A participant's current page, as HTML."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from flask import g, request

from study.definition.snapshot import Snapshot
from study.pages.build import build_page, share_done
from study.pages.steps import Step
from study.participation.current import Current
from study.storage.tables import now
from study.web.render import pictures_of, render


def own_address() -> str:
    return request.script_root + request.path


def render_page(
    here: Current, sent: Mapping[str, str] | None = None, errors: dict[str, str] | None = None
) -> str:
    participant, page, snapshot = here.participant, here.page, g.snapshot
    # Addresses are joined by hand because a page may have 600 pictures, and `url_for` is slow.
    images, address = f"{request.script_root}/s/{participant.study}/images", own_address()
    ahead = None
    if snapshot.has_images and participant.position + 1 < len(participant.plan):
        following = Step(**participant.plan[participant.position + 1])
        advised = page.trial.advised if page.trial else True
        ahead = following.safe_to_prefetch(here.visit.step, advised=advised)
    live = page.trial.live.items() if page.trial else ()
    writing = (n for n, (own, trial) in live for t in own.turns(trial.events) if t.reply.writing)
    return render(
        "page",
        writing=next(writing, None),
        page=page,
        position=participant.position,
        done=share_done(participant.plan, participant.position) if page.progress else None,
        errors=errors or {},
        sent=here.sent if sent is None else sent,
        wait=here.visit.wait_left,
        since=here.since.timestamp(),
        age=(now() - here.since).total_seconds(),
        seconds=here.seconds,
        trap=snapshot.settings.exclusion.trap,
        action=address,
        has_images=snapshot.has_images,
        picture=lambda image: f"{images}/{image}",
        ahead=_pictures_at(snapshot, ahead) if ahead else (),
        credits_url=f"{address}/credits?position={participant.position}",
        withdraw_url=f"{address}/withdraw",
    )


@lru_cache(maxsize=1024)
def _pictures_at(snapshot: Snapshot, step: Step) -> Sequence[str]:
    return pictures_of(build_page(snapshot, step))
