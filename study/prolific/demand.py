"""How many more people the study can take from Prolific."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from study.definition.snapshot import Snapshot
from study.participation.budget import may_finish, promises
from study.participation.places import occupancy, under_way
from study.recruiters import PLAIN
from study.recruiters.payout import Submission
from study.recruiters.prolific import Prolific
from study.storage.listings import Listing
from study.storage.studies import load_snapshot
from study.storage.tables import Identity, Participant, db

TAKE_A_PLACE = ("working", "waiting", "approved", "partial", "unknown")


@dataclass(frozen=True)
class Demand:
    taken: int
    """Prolific's places that are in use."""
    working: int
    """The taken places whose participants have yet to submit."""
    free: int
    """The study's places that nobody holds, or is about to."""
    affordable: int
    """The free places that fit within the budget."""
    unexplained: int
    """Submissions that have the completion code, from people who have not finished here."""

    def wanted(self, most_places: int | None, replacing: int) -> int:
        """The total that Prolific should have, when `replacing` so many of the unexplained."""
        unreplaced = max(0, self.unexplained - replacing)
        total = self.taken + max(0, min(self.affordable, self.free - unreplaced))
        return min(total, most_places or total)


def demand(
    snapshot: Snapshot,
    listing: Listing,
    rows: Sequence[Submission],
    confirmed: Snapshot | None = None,
) -> Demand:
    """The demand also stays within the places and the budget of the `confirmed` snapshot."""
    name, settings, pays = snapshot.study, snapshot.settings, Money.parse(listing.reward)
    if pays.currency != settings.reward.currency:
        cause = f"Prolific's study pays {pays}, and the study promises {settings.reward}."
        raise UserError(cause, remedy=f"Write its sums in {pays.currency}, and open it again.")
    people = (
        select(Identity.worker, Participant.snapshot, Participant.finished_at, Participant.state)
        .add_columns(under_way().label("under_way"), may_finish().label("may_finish"))
        .join(Participant)
        .where(Identity.study == name, Identity.mode == "live", Identity.recruiter == Prolific.name)
    )
    known = {person.worker: person for person in db.session.execute(people)}
    taking = [row for row in rows if row.state in TAKE_A_PLACE]
    coming = unexplained = 0
    # Prolific approves whatever is left waiting, at its own reward, whatever the study promised.
    beyond = pays * 0
    for row in taking:
        person = known.get(row.worker)
        if row.state == "working" and not (
            person and (person.under_way or person.state != "active")
        ):
            coming += 1  # They have a place on Prolific, and will need one here.
        elif person and (person.finished_at or person.may_finish):
            beyond += _excess(pays, load_snapshot(person.snapshot).settings.reward)
        else:
            beyond += pays
        unexplained += row.code == listing.terms["completion_code"] and not (
            person and person.finished_at
        )
    terms = [snapshot, confirmed] if confirmed else [snapshot]
    occupied = occupancy(name, "live", snapshot.version, PLAIN)
    places = min(occupied.free(each.arms.values()) for each in terms)
    left = min(promises(each.study, each.costs).left.amount for each in terms)
    left -= settings.with_fee(beyond, Prolific.name).amount
    each = settings.with_fee(settings.most_pay + _excess(pays, settings.reward), Prolific.name)
    each += snapshot.costs.tokens
    affordable = min(places, int(left // each.amount)) if each.amount else places
    return Demand(
        taken=len(taking),
        working=sum(row.state == "working" for row in rows),
        free=max(0, places - coming),
        affordable=max(0, affordable - coming),
        unexplained=unexplained,
    )


def _excess(pays: Money, promised: Money) -> Money:
    return Money(max(Decimal(0), pays.amount - promised.amount), pays.currency)
