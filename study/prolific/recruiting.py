"""Keeping Prolific's places in step with the study's, so that nobody is sent to a full study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf

from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from protostudy.helpers.text import counted
from study.definition.snapshot import Snapshot
from study.participation.places import occupancy, release
from study.prolific.api import Api, RemoteStudy, RemoteSubmission, open_api
from study.prolific.connection import ProlificError, has_token
from study.prolific.demand import TAKE_A_PLACE, Demand, demand
from study.prolific.drafting import keep
from study.recruiters.prolific import Prolific, Terms
from study.storage.listings import Listing, listings_of
from study.storage.renaming import refuse_renamed
from study.storage.studies import load_snapshot
from study.storage.tables import Identity, Participant, Release, Study, db


@dataclass(frozen=True)
class Progress:
    lines: list[str]
    done: bool
    """Whether there is nothing left to watch for."""


def latest_listing(api: Api, name: str) -> tuple[Listing, RemoteStudy]:
    refuse_renamed(name)
    if not (listings := listings_of(name, Prolific.name)):
        raise UserError(
            f"This database has no Prolific study for {name!r}.",
            remedy=f"Make or find it with `protostudy prolific create {name} --base-url URL`. "
            "A study that you made on Prolific's site is paid with `protostudy payments`.",
        )
    listing, remote = listings[-1], api.study(listings[-1].reference)
    workspace = Terms.model_validate(listing.terms).workspace
    keep(listing, remote, workspace, Money.parse(listing.reward).currency)
    return listing, remote


def free_places(name: str, rows: Sequence[RemoteSubmission]) -> int:
    """Release those who have not finished, and whose submission is over. Returns how many."""
    over: dict[str, Release] = {
        row.id.lower(): "returned" if row.state == "returned" else "timed_out"
        for row in rows
        if row.state not in ("working", "unknown")
    }
    unfinished = (
        select(Participant, Identity.submission)
        .join(Identity)
        .where(Participant.study == name, Participant.state == "active")
        .where(Participant.mode == "live", Participant.recruiter == Prolific.name)
    )
    return sum(
        release(participant, reason)
        for participant, submission in db.session.execute(unfinished).all()
        if (reason := over.get((submission or "").lower())) and reason != participant.released
    )


def recruit(api: Api, listing: Listing, remote: RemoteStudy, needed: Demand) -> RemoteStudy:
    """Have Prolific offer as many places as the study has room for."""
    _leave_as(listing, remote.status)  # So that a run that fails halfway is carried on.
    wanted = needed.wanted(listing.most_places, listing.unexplained)
    # Places cannot be taken back, so those too many are blocked by a cap on people at work.
    cap, config = needed.working + wanted - needed.taken, remote.submissions_config
    if cap != (config and config.max_concurrent_submissions):
        api.update(remote.id, submissions_config={"max_concurrent_submissions": cap})
    # Only a higher total starts a stopped study again.
    least = 0 if remote.is_draft else remote.total_available_places + (remote.status == "COMPLETED")
    if (total := max(wanted, least)) != remote.total_available_places:
        remote = api.update(remote.id, total_available_places=total)
    if remote.is_draft:
        remote = api.transition(remote.id, "PUBLISH", "UNPUBLISHED")
    elif remote.status != "ACTIVE":
        remote = api.transition(remote.id, "START", "PAUSED", "AWAITING REVIEW")
    _leave_as(listing, None)
    return remote


def halt(api: Api, listing: Listing, remote: RemoteStudy, *, for_good: bool) -> RemoteStudy:
    """Only closing stops a study, since Prolific's help pages call that final."""
    if remote.status == "PUBLISHING":
        raise ProlificError("Prolific is still publishing the study.")
    if remote.status == "SCHEDULED":
        return api.transition(remote.id, "CANCEL_PUBLISH", "SCHEDULED")
    if for_good:
        return api.transition(remote.id, "STOP", "ACTIVE", "PAUSED")
    if remote.status != "ACTIVE":
        return remote
    _leave_as(listing, "PAUSED")
    return api.transition(remote.id, "PAUSE", "ACTIVE")


def sync(api: Api, name: str) -> Progress:
    db.session.expire_all()
    listing, remote = latest_listing(api, name)
    if remote.is_draft:
        remedy = f"Run `protostudy prolific publish {name}`."
        raise UserError("The study is still a draft on Prolific.", remedy=remedy)
    rows = api.submissions(remote.id)
    freed = free_places(name, rows)
    lines = [f"Freed {counted(freed, 'place')} here."] if freed else []
    study = db.session.get_one(Study, name, populate_existing=True)
    if study.state != "open" or not study.snapshot:
        remote = halt(api, listing, remote, for_good=study.state == "closed")
        lines += [f"{name} is {study.state}.", _describe(remote, rows)]
        return Progress(lines, study.state == "closed")
    snapshot = load_snapshot(study.snapshot)
    filled = occupancy(name, "live", snapshot.version).filled(snapshot.arms.values())
    needed = demand(snapshot, listing, rows)
    lines += [f"{filled} of {snapshot.settings.places} places hold a usable completion."]
    lines += _hindrances(snapshot, listing, needed)
    if ended_by_itself := _has_filled(remote, rows):
        _leave_as(listing, "PAUSED")  # As Prolific does to a filled study when someone returns it.
    if needed.wanted(listing.most_places, listing.unexplained) <= needed.taken:
        # A return would otherwise summon someone before we knew that their place here is free.
        remote = halt(api, listing, remote, for_good=False)
    elif ended_by_itself or remote.status in ("ACTIVE", "PUBLISHING", listing.left_as):
        remote = recruit(api, listing, remote, needed)
    else:
        lines += [f"It was paused or stopped on Prolific's site. To go on, run {_publish(name)}."]
    db.session.commit()
    over = filled == snapshot.settings.places or needed.taken >= (listing.most_places or inf)
    return Progress([*lines, _describe(remote, rows)], over and not needed.working)


def _hindrances(snapshot: Snapshot, listing: Listing, needed: Demand) -> Iterator[str]:
    if needed.affordable < needed.free:
        yield (
            f"The ceiling of {snapshot.settings.ceiling} leaves room for {needed.affordable} of "
            f"{needed.free} free places, counting every submission that Prolific may yet approve."
        )
    if (lacking := needed.unexplained - listing.unexplained) > 0:
        yield (
            f"This database lacks the answers to {counted(lacking, 'submission')} with the "
            "completion code: the code was shared, or a backup was restored. To replace them, run "
            f"{_publish(snapshot.study)}."
        )
    if listing.most_places and needed.free and needed.taken >= listing.most_places:
        limit = f"--places {listing.most_places}"
        yield f"The limit of {limit} is reached. For the rest, run {_publish(snapshot.study)}."


def _publish(name: str) -> str:
    return f"`protostudy prolific publish {name}`"


def follow_halt(name: str, *, for_good: bool) -> str | None:
    """Pause or stop on Prolific a study that was paused or closed here. Says what came of it."""
    if not (listings := listings_of(name, Prolific.name)):
        return None
    remedy = f"Run `protostudy prolific sync {name}` with the token, or stop it on Prolific's site."
    if not has_token():
        return f"Prolific was not told, since PROLIFIC_TOKEN is not set here. {remedy}"
    try:
        with open_api() as api:
            remote = halt(api, listings[-1], api.study(listings[-1].reference), for_good=for_good)
    except UserError as error:
        raise UserError(f"Prolific may still be recruiting. {error.cause}", remedy=remedy) from None
    return f"On Prolific it is {remote.status}."


def _has_filled(remote: RemoteStudy, rows: Sequence[RemoteSubmission]) -> bool:
    """Whether it ended because as many submitted as it has places, and not by being stopped."""
    submitted = sum(row.state in TAKE_A_PLACE or bool(row.completed_at) for row in rows)
    ended = remote.status in ("AWAITING REVIEW", "COMPLETED")
    return ended and submitted >= remote.total_available_places


def _leave_as(listing: Listing, status: str | None) -> None:
    listing.left_as = status
    db.session.commit()


def _describe(remote: RemoteStudy, rows: Sequence[RemoteSubmission]) -> str:
    counts = Counter(row.status.lower() for row in rows)
    submissions = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    places = counted(remote.total_available_places, "place")
    return f"On Prolific it is {remote.status}, with {places}: {submissions or 'nobody yet'}."
