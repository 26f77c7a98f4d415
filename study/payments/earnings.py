"""What each real participant has earned, and how much of it is still owed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, get_args

from sqlalchemy import select
from sqlalchemy.orm import defer, joinedload

from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from study.payments.wages import bonus
from study.recruiters.base import NO_ID, REAL_MODES
from study.storage.ledger import Batch, BatchLine
from study.storage.studies import load_snapshot
from study.storage.tables import Participant, db

PaymentKind = Literal["reward", "screen_out", "bonus", "top_up"]
PAYMENT_KINDS: tuple[PaymentKind, ...] = get_args(PaymentKind)
Work = Literal["finished", "failed_quiz", "withdrew", "partial", "none"]


@dataclass(frozen=True)
class Earner:
    """A participant as payment knows them, which is without their pseudonym or answers."""

    id: int
    mode: Mode
    snapshot: str
    recruiter: str
    worker: str
    """Empty if their link had no id, or if it has been erased."""
    submission: str
    code: str
    work: Work
    owed: Mapping[PaymentKind, Money]
    paid: Mapping[PaymentKind, Money]
    paid_submission: str
    """The submission for which their reward was paid, if that is known."""


def load_earners(study: str, top_ups: Mapping[int, Money] | None = None) -> list[Earner]:
    """Everyone who consented, in an order that says nothing of their place in the export."""
    paid = paid_lines(study)
    people = (
        select(Participant)
        .where(Participant.study == study, Participant.mode.in_(REAL_MODES))
        .options(joinedload(Participant.identity), defer(Participant.plan))
    )
    earners = [
        _earner(participant, paid[participant.id], (top_ups or {}).get(participant.id))
        for participant in db.session.scalars(people).all()
    ]
    return sorted(earners, key=lambda earner: (earner.recruiter, earner.worker, earner.code))


def paid_lines(study: str) -> defaultdict[int, dict[str, BatchLine]]:
    """What the ledger records as paid, by participant and kind."""
    lines = select(BatchLine).join(Batch).where(Batch.study == study, Batch.paid_at.is_not(None))
    paid: defaultdict[int, dict[str, BatchLine]] = defaultdict(dict)
    for line in db.session.scalars(lines.order_by(Batch.paid_at)):
        paid[line.participant_id].setdefault(line.kind, line)
    return paid


def _earner(
    participant: Participant, paid: Mapping[str, BatchLine], top_up: Money | None
) -> Earner:
    design, work = load_snapshot(participant.snapshot).settings, _work(participant)
    extras: dict[PaymentKind, Money | None] = {}
    if work == "finished":
        extras = {"bonus": bonus(design, participant.correct), "top_up": top_up}
    elif work == "failed_quiz":
        extras = {"screen_out": design.pay.screen_out}
    # A reward of nothing still counts: the work has to be approved, or credited.
    earned: dict[PaymentKind, Money] = {"reward": design.reward} if work == "finished" else {}
    earned |= {kind: due for kind, due in extras.items() if due and due.amount}
    identity = participant.identity
    return Earner(
        id=participant.id,
        mode=participant.mode,
        snapshot=participant.snapshot,
        recruiter=participant.recruiter,
        worker=identity.worker if identity and not identity.worker.startswith(NO_ID) else "",
        submission=(identity and identity.submission) or "",
        code=participant.completion_code,
        work=work,
        owed={kind: due for kind, due in earned.items() if kind not in paid},
        paid={kind: Money.parse(paid[kind].amount) for kind in PAYMENT_KINDS if kind in paid},
        paid_submission=("reward" in paid and paid["reward"].submission) or "",
    )


def _work(participant: Participant) -> Work:
    if participant.finished_at:
        return "finished"
    if participant.state == "active":
        return "partial" if participant.position else "none"
    # Short of finishing, only the quiz ends a plan, and withdrawing after that forfeits nothing.
    if participant.state == "screened_out" or participant.position == len(participant.plan):
        return "failed_quiz"
    return "withdrew"


def total(sums: Iterable[Money]) -> str:
    """Sums added up. A study that changed its currency has a total in each."""
    totals: defaultdict[str, Decimal] = defaultdict(Decimal)
    for money in sums:
        totals[money.currency] += money.amount
    return " + ".join(str(Money(totals[currency], currency)) for currency in sorted(totals))
