"""Keeping Prolific's places in step with the study's, so that nobody is sent to a full study."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from protostudy.helpers.text import counted
from study.definition.snapshot import Snapshot
from study.participation.ceiling import promises
from study.participation.places import occupancy, release, under_way
from study.preparation.cost import ceiling_shortfall
from study.prolific.api import Api, RemoteStudy, RemoteSubmission, open_api
from study.prolific.connection import has_token
from study.prolific.drafting import keep
from study.recruiters.prolific import Prolific, Terms
from study.storage.listings import Listing, listings_of
from study.storage.renaming import refuse_renamed
from study.storage.studies import load_snapshot
from study.storage.tables import Identity, Participant, Release, Study, db

_TAKE_A_PLACE = ("working", "waiting", "approved", "partial", "unknown")
_UNCAPPED = -1


@dataclass(frozen=True)
class Demand:
    """Prolific's places, against what the study can take."""

    taken: int
    working: int
    """Those of `taken` whose people have yet to submit."""
    room: int
    """How many more people the study would admit."""

    def wanted(self, most_places: int | None) -> int:
        """The total that Prolific should have."""
        return min(self.taken + self.room, most_places or self.taken + self.room)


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
            remedy=f"Make or find it with `protostudy prolific create {name} --base-url URL`.",
        )
    listing, remote = listings[-1], api.study(listings[-1].reference)
    workspace = Terms.model_validate(listing.terms).workspace
    keep(listing, remote, workspace, Money.parse(listing.reward).currency)
    return listing, remote


def demand(snapshot: Snapshot, rows: Sequence[RemoteSubmission]) -> Demand:
    name = snapshot.study
    free = occupancy(name, "live", snapshot.version).free(snapshot.arms.values())
    affordable = promises(name, snapshot.settings).affordable(free, Prolific.name)
    placed = (
        select(Identity.worker)
        .join(Participant)
        .where(Identity.study == name, Identity.mode == "live", Identity.recruiter == Prolific.name)
        .where(under_way() | (Participant.state != "active"))
    )
    working = {row.participant_id.lower() for row in rows if row.state == "working"}
    # These have a place on Prolific, and will need one here.
    coming = working - set(db.session.scalars(placed))
    taken = sum(row.state in _TAKE_A_PLACE for row in rows)
    return Demand(taken, len(working), max(0, affordable - len(coming)))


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
    total, wanted = remote.total_available_places, needed.wanted(listing.most_places)
    if remote.status == "COMPLETED":
        total += 1  # Only a higher total starts a stopped study again.
    total = wanted if remote.is_draft else max(total, wanted)
    # Places cannot be taken back, so those too many are blocked by a cap on people at work.
    cap = needed.working + wanted - needed.taken if total > wanted else _UNCAPPED
    config = remote.submissions_config
    if cap != ((config and config.max_concurrent_submissions) or _UNCAPPED):
        api.update(remote.id, submissions_config={"max_concurrent_submissions": cap})
    if total != remote.total_available_places:
        remote = api.update(remote.id, total_available_places=total)
    if remote.is_draft:
        remote = api.transition(remote.id, "PUBLISH", "UNPUBLISHED")
    elif remote.status != "ACTIVE":
        remote = api.transition(remote.id, "START", "PAUSED", "AWAITING REVIEW")
    _set_halted(listing, False)
    return remote


def halt(api: Api, listing: Listing, remote: RemoteStudy, *, for_good: bool) -> RemoteStudy:
    """Only closing stops a study, since Prolific's help pages call that final."""
    if remote.status == "SCHEDULED":
        return api.transition(remote.id, "CANCEL_PUBLISH", "SCHEDULED")
    # Prolific pauses a filled study itself when someone returns it, which is not a person's doing.
    if remote.status in ("ACTIVE", "AWAITING REVIEW"):
        _set_halted(listing, True)
    if for_good:
        return api.transition(remote.id, "STOP", "ACTIVE", "PAUSED")
    return api.transition(remote.id, "PAUSE", "ACTIVE") if remote.status == "ACTIVE" else remote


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
    needed, full = demand(snapshot, rows), filled == snapshot.settings.places
    lines += [f"{filled} of {snapshot.settings.places} places hold a usable completion."]
    lines += filter(None, [ceiling_shortfall(snapshot)])
    trial_over = bool(listing.most_places) and needed.wanted(listing.most_places) <= needed.taken
    publish = f"`protostudy prolific publish {name}`"
    if not needed.room:
        # A return would otherwise summon someone before we knew that their place here is free.
        remote = halt(api, listing, remote, for_good=False)
    elif trial_over:
        lines += [f"The first {listing.most_places} places are taken. For the rest, run {publish}."]
    elif not listing.halted and _was_halted_by_hand(remote, rows):
        lines += [f"It was paused or stopped on Prolific's site. To go on, run {publish}."]
    else:
        remote = recruit(api, listing, remote, needed)
    db.session.commit()
    return Progress([*lines, _describe(remote, rows)], (full or trial_over) and not needed.working)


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


def _was_halted_by_hand(remote: RemoteStudy, rows: Sequence[RemoteSubmission]) -> bool:
    """A study also ends by itself, when as many have submitted as it has places."""
    submitted = sum(row.state in _TAKE_A_PLACE or bool(row.completed_at) for row in rows)
    if remote.status in ("AWAITING REVIEW", "COMPLETED"):
        return submitted < remote.total_available_places
    return remote.status in ("PAUSED", "SCHEDULED")


def _set_halted(listing: Listing, halted: bool) -> None:
    listing.halted = halted
    db.session.commit()


def _describe(remote: RemoteStudy, rows: Sequence[RemoteSubmission]) -> str:
    counts = Counter(row.status.lower() for row in rows)
    submissions = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    places = counted(remote.total_available_places, "place")
    return f"On Prolific it is {remote.status}, with {places}: {submissions or 'nobody yet'}."
