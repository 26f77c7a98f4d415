"""Keeping the ledger: a batch is stored when it is written, and recorded when it is paid."""

import hashlib
from collections.abc import Sequence

from sqlalchemy import select

from protostudy.errors import UserError, suggest
from study.payments.earnings import paid_lines
from study.payments.reconcile import Payment
from study.storage.ledger import Batch, BatchLine
from study.storage.studies import lock_study
from study.storage.tables import db, now


def store_batch(study: str, payments: Sequence[Payment]) -> Batch:
    """Keep exactly these sums, so that recording them later cannot take in a latecomer."""
    lines = [
        BatchLine(
            participant_id=payment.earner.id,
            kind=kind,
            amount=str(due),
            submission=payment.submission or None,
        )
        for payment in payments
        for kind, due in payment.earner.owed.items()
    ]
    content = sorted((x.participant_id, x.kind, x.amount, x.submission or "") for x in lines)
    # Not a running number, where a slip of the finger would record another batch as paid.
    batch_id = hashlib.sha256(repr((study, content)).encode()).hexdigest()[:8]
    lock_study(study)
    if (batch := db.session.get(Batch, batch_id)) is None:
        db.session.add(batch := Batch(id=batch_id, study=study, lines=lines))
    db.session.commit()
    return batch


def unrecorded_overlaps(batch: Batch) -> list[tuple[Batch, int]]:
    """The other unrecorded batches that hold some of these sums, and how many each holds."""
    sums = {(line.participant_id, line.kind) for line in batch.lines}
    others = select(Batch).filter_by(study=batch.study, paid_at=None).where(Batch.id != batch.id)
    counts = [
        (other, sum((line.participant_id, line.kind) in sums for line in other.lines))
        for other in db.session.scalars(others.order_by(Batch.written_at.desc())).all()
    ]
    return [(other, count) for other, count in counts if count]


def find_batch(study: str, batch_id: str) -> Batch:
    batches = {b.id: b for b in db.session.scalars(select(Batch).filter_by(study=study))}
    if batch := batches.get(batch_id.strip().lower()):
        return batch
    remedy = f"Write one with `protostudy payments {study} --out DIR`."
    raise UserError(
        f"The study {study!r} has no batch {batch_id!r}.",
        remedy=suggest(batch_id, batches) if batches else remedy,
    )


def record_paid(batch: Batch) -> list[BatchLine] | None:
    """Record the batch, and return those of its sums that were not in the ledger before.

    If the batch itself was, nothing changes and the result is None.
    """
    lock_study(batch.study)
    db.session.refresh(batch)
    new = None
    if batch.paid_at is None:
        paid = paid_lines(batch.study)
        new = [line for line in batch.lines if line.kind not in paid[line.participant_id]]
        batch.paid_at = now()
    db.session.commit()
    return new


def record_unpaid(batch: Batch) -> None:
    batch.paid_at = None
    db.session.commit()
