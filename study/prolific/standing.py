"""A study as it stands on Prolific now, and what the database learns from that."""

from collections.abc import Sequence
from dataclasses import dataclass

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from study.participation.journal import write_journal
from study.participation.submissions import note_submissions, people_from
from study.prolific.api import Api, RemoteStudy, RemoteSubmission
from study.prolific.drafting import keep
from study.recruiters.payout import Submission
from study.recruiters.prolific import Prolific, Terms, approval_deadline
from study.storage.listings import Listing, listings_of
from study.storage.renaming import refuse_renamed
from study.storage.tables import db

_COMPLETED = ("waiting", "approved", "partial")


@dataclass(frozen=True)
class Standing:
    """Of one listing."""

    listing: Listing
    remote: RemoteStudy
    rows: Sequence[RemoteSubmission]

    @property
    def screened_out(self) -> int:
        return sum(row.state == "screened_out" for row in self.rows)

    @property
    def slots_used_up(self) -> bool:
        slots = self.remote.screen_out.get("slots")
        return slots is not None and self.screened_out >= slots

    def submissions(self) -> list[Submission]:
        remote, currency = self.remote, Money.parse(self.listing.reward).currency
        own = {"screened_out": remote.screen_out.get("fixed_screen_out_reward"), "partial": None}
        return [
            Submission(
                worker=Prolific.payout.as_stored(row.participant_id),
                id=row.id,
                status=row.status,
                state=row.state,
                code=row.study_code or "",
                deadline=approval_deadline(row.completed_at or "") * (row.state == "waiting"),
                pays=None if cents is None else Money.of_cents(cents, currency),
                return_requested=bool(row.return_requested),
            )
            for row in self.rows
            for cents in [own.get(row.state, remote.reward)]
        ]


def look(api: Api, name: str) -> tuple[list[Standing], int]:
    """Read each listing, the latest last, and note what has changed. Also counts freed places."""
    refuse_renamed(name)
    if not (listings := listings_of(name, Prolific.name)):
        raise UserError(
            f"This database has no Prolific study for {name!r}.",
            remedy=f"Make or find it with `protostudy prolific create {name} --base-url URL`. "
            "A study that you made on Prolific's site is paid with `protostudy payments`.",
        )
    people, first = people_from(name, Prolific.name, ["live"]), listings[0].after_participant
    standings = [_read(api, listing) for listing in listings]
    _note_halt(standings[-1])
    rows = [row for standing in standings for row in standing.submissions()]
    freed = note_submissions(name, Prolific.name, people, rows, lambda person: person.id > first)
    write_journal(name)
    return standings, freed


def _read(api: Api, listing: Listing) -> Standing:
    remote, terms = api.study(listing.reference), Terms.model_validate(listing.terms)
    keep(listing, remote, terms.workspace, Money.parse(listing.reward).currency)
    return Standing(listing, remote, api.submissions(remote.id))


def _note_halt(standing: Standing) -> None:
    """Prolific does not say who halted a study. A Stop is remembered, since it may yet fill."""
    listing, remote = standing.listing, standing.remote
    if remote.is_recruiting or remote.is_draft:
        listing.halt = None
    elif not remote.has_ended:
        # Prolific pauses a filled study when someone returns it.
        listing.halt = "paused" if listing.halt in ("paused", "filled") else "stopped"
    elif listing.halt in (None, "paused"):
        completed = sum(row.state in _COMPLETED for row in standing.rows)
        listing.halt = "filled" if completed >= remote.total_available_places else "stopped"
    db.session.commit()
