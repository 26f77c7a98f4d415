"""The ceiling on a study's cost: what has been promised, and how many more it can afford.

Everyone who may still finish counts with the most that they can earn. So whatever they do, the
cost stays under the ceiling, and none of them has to be stopped.
"""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import ColumnElement, and_, func, or_, select, update

from protostudy.helpers.money import Money
from study.definition.settings import StudyFile
from study.participation.places import under_way
from study.recruiters.base import REAL_MODES
from study.storage.studies import insert_if_absent, load_snapshot, lock_study
from study.storage.tables import Participant, PayTally, db

PAGES_OF_WORK = 2
"""Someone has done real work once they have sent the instructions and one more page."""


@dataclass(frozen=True)
class Promises:
    """What a study has committed itself to, with fees, in the currency of `settings`."""

    settings: StudyFile
    earned: Money
    reserved: Money
    """For those who may still finish."""
    pilots: int
    """Those who have finished the pilot, or may still."""

    @property
    def left(self) -> Money:
        left = self.settings.ceiling - self.earned - self.reserved
        return left if left.amount > 0 else left * 0

    def affordable(self, wanted: int, recruiter: str) -> int:
        """How many of so many more people from this recruiter fit under the ceiling."""
        each = self.settings.with_fee(self.settings.most_pay, recruiter).amount
        return min(wanted, int(self.left.amount // each)) if each else wanted


def may_finish() -> ColumnElement[bool]:
    """Those under way, and those who lapsed after real work but have not returned the task."""
    worked = and_(
        Participant.position >= PAGES_OF_WORK, Participant.released.is_distinct_from("returned")
    )
    return and_(Participant.state == "active", or_(under_way(), worked))


def promises(study: str, settings: StudyFile) -> Promises:
    """Only under the study's lock is this final."""
    earned = reserved = Money(Decimal(0), settings.reward.currency)
    pilots = 0
    for tally in db.session.execute(select(PayTally.__table__).filter_by(study=study)).all():
        terms = load_snapshot(tally.snapshot).settings
        pilots += tally.finished if tally.mode == "pilot" else 0
        if terms.reward.currency == earned.currency:
            pay = terms.reward * tally.finished + Money(tally.bonus, earned.currency)
            pay += (terms.pay.screen_out or pay * 0) * tally.screened_out
            earned += terms.with_fee(pay, tally.recruiter)
    groups = (Participant.mode, Participant.snapshot, Participant.recruiter)
    unfinished = (
        select(*groups, func.count())
        .where(Participant.study == study, may_finish())
        .group_by(*groups)
    )
    for mode, digest, recruiter, count in db.session.execute(unfinished).all():
        terms = load_snapshot(digest).settings
        pilots += count if mode == "pilot" else 0
        if mode in REAL_MODES and terms.reward.currency == reserved.currency:
            reserved += terms.with_fee(terms.most_pay * count, recruiter)
    return Promises(settings, earned, reserved, pilots)


def tally_pay(participant: Participant) -> None:
    """Count someone who has just finished or failed the quiz. The caller has locked their row."""
    if participant.mode not in REAL_MODES:
        return
    lock_study(participant.study)
    key = {name: getattr(participant, name) for name in ("study", "mode", "snapshot", "recruiter")}
    insert_if_absent(PayTally, **key)
    tally = update(PayTally).filter_by(**key)
    if participant.finished_at:
        bonus = PayTally.bonus + participant.bonus
        db.session.execute(tally.values(finished=PayTally.finished + 1, bonus=bonus))
    else:
        db.session.execute(tally.values(screened_out=PayTally.screened_out + 1))
