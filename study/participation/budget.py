"""A study's budget: what has been promised, and how many more it can afford.

Everyone who may still finish counts with the most that they can earn, and can spend on tokens. So
whatever they do, the cost stays within the budget, and none of them has to be stopped.
"""

from dataclasses import dataclass
from decimal import Decimal

from sqlalchemy import ColumnElement, and_, bindparam, func, or_, select

from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from study.definition.costs import Costs
from study.participation.places import CLAIM, ago, under_way
from study.recruiters.base import REAL_MODES
from study.storage.studies import add_to_tally, load_snapshot
from study.storage.tables import Participant, PayTally, Usage, db
from study.storage.usage import spent_on_tokens

PAGES_OF_WORK = 2
"""Someone has done real work once they have sent the instructions and one more page."""
GIVEN_BACK = ("returned", "returned_as_asked")


@dataclass(frozen=True)
class Promises:
    """What a study has committed itself to, with fees, in the currency of `costs`."""

    costs: Costs
    earned: Money
    tokens: Money
    """What calls to live models have cost, in every mode."""
    reserved: Money
    """The most that those who may still finish can cost from now on."""
    pilots: int
    """How many have finished the pilot, or may still finish it."""

    @property
    def left(self) -> Money:
        left = self.costs.budget - self.earned - self.tokens - self.reserved
        return left if left.amount > 0 else left * 0

    def affordable(self, wanted: int, recruiter: str, kept_for: int = 0) -> int:
        """How many of the `wanted` fit, once the cost of `kept_for` others is set aside."""
        costs, left = self.costs, self.left.amount
        if kept_for:
            left = max(Decimal(0), left - costs.of(kept_for).amount)
        each = costs.of(1, recruiter).amount
        return min(wanted, int(left // each)) if each else wanted


def may_finish() -> ColumnElement[bool]:
    """Those under way, and those who lapsed after real work but still have their claim."""
    status = func.coalesce(Participant.submission_status, "working")
    claim = and_(
        Participant.position >= PAGES_OF_WORK,
        Participant.seen_at > ago(CLAIM),
        status.not_in(GIVEN_BACK),
    )
    return and_(Participant.state == "active", status != "missing", or_(under_way(), claim))


_TALLIES = select(PayTally.__table__).filter_by(study=bindparam("study"))
_GROUPS = (Participant.mode, Participant.snapshot, Participant.recruiter)
_UNFINISHED = (
    select(*_GROUPS, func.count())
    .where(Participant.study == bindparam("study"), may_finish())
    .group_by(*_GROUPS)
)


_OF_USERS = select(Participant.id).join(Usage, Usage.pseudonym == Participant.pseudonym)
_SPENT_BY_UNFINISHED = (
    _OF_USERS.with_only_columns(Participant.snapshot, func.count(), func.sum(Usage.cost))
    .where(Usage.study == bindparam("study"), Usage.currency == bindparam("currency"))
    .where(Participant.mode.in_(REAL_MODES), may_finish())
    .group_by(Participant.snapshot)
)
_DROPOUTS = (
    _OF_USERS.with_only_columns(Participant.recruiter, func.count())
    .where(Usage.study == bindparam("study"), Usage.mode == bindparam("mode"))
    .where(or_(Participant.finished_at.is_(None), Participant.made_up), ~may_finish())
    .group_by(Participant.recruiter)
)


def promises(study: str, costs: Costs) -> Promises:
    """Only under the study's lock is this final."""
    currency = costs.settings.reward.currency
    earned = reserved = Money(Decimal(0), currency)
    pilots = 0
    for tally in db.session.execute(_TALLIES, {"study": study}).all():
        terms = load_snapshot(tally.snapshot).settings
        pilots += tally.finished if tally.mode == "pilot" else 0
        if terms.reward.currency == earned.currency:
            pay = terms.reward * tally.finished + Money(tally.bonus, earned.currency)
            pay += (terms.pay.screen_out or pay * 0) * tally.screened_out
            earned += terms.with_fee(pay, tally.recruiter)
    for mode, digest, recruiter, count in db.session.execute(_UNFINISHED, {"study": study}).all():
        own = load_snapshot(digest)
        pilots += count if mode == "pilot" else 0
        if mode in REAL_MODES and own.settings.reward.currency == currency:
            reserved += own.costs.of(count, recruiter)
    # Read before the total, so that a call which starts in between counts twice, and not never.
    spending = db.session.execute(_SPENT_BY_UNFINISHED, {"study": study, "currency": currency})
    for digest, count, spent in spending.all():
        reserved -= Money(min(spent, count * load_snapshot(digest).costs.most_for_tokens), currency)
    tokens = Money(spent_on_tokens(study, currency), currency)
    return Promises(costs, earned, tokens, reserved, pilots)


def dropouts(study: str, mode: Mode, recruiter: str | None = None) -> int:
    """How many have used a live model, and will not finish or have a made-up id."""
    counts = dict(db.session.execute(_DROPOUTS, {"study": study, "mode": mode}).all())
    return counts.get(recruiter, 0) if recruiter else sum(counts.values())


def tally_pay(participant: Participant, times: int = 1) -> None:
    """Count someone who has finished or failed the quiz. The caller has locked their row."""
    if participant.mode not in REAL_MODES or participant.made_up:
        return
    key = {name: getattr(participant, name) for name in ("study", "mode", "snapshot", "recruiter")}
    if participant.finished_at:
        add_to_tally(PayTally, key, finished=times, bonus=times * participant.bonus)
    elif participant.failed_quiz:
        add_to_tally(PayTally, key, screened_out=times)


def set_made_up(participant: Participant, made_up: bool) -> None:
    """A made-up id is paid nothing, so uses none of the budget. The caller has locked the row."""
    if made_up != participant.made_up:
        tally_pay(participant, -1)
        participant.made_up = made_up
        tally_pay(participant)
