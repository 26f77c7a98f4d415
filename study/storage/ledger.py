"""The ledger: each batch of payments as it was written, and whether it has been paid."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from study.storage.tables import Base, now


class Batch(Base):
    __tablename__ = "batches"

    id: Mapped[str] = mapped_column(primary_key=True)
    """A hash of its lines, so that writing the same batch again gives the same id."""
    study: Mapped[str] = mapped_column(ForeignKey("studies.name"))
    written_at: Mapped[datetime] = mapped_column(default=now)
    paid_at: Mapped[datetime | None]

    lines: Mapped[list["BatchLine"]] = relationship()


class BatchLine(Base):
    """One sum for one person. It is paid once any batch that holds it is."""

    __tablename__ = "batch_lines"

    batch_id: Mapped[str] = mapped_column(ForeignKey("batches.id"), primary_key=True)
    participant_id: Mapped[int] = mapped_column(ForeignKey("participants.id"), primary_key=True)
    kind: Mapped[str] = mapped_column(primary_key=True)
    amount: Mapped[str]
    """Written like `2.50 USD`, since SQLite has no decimal type."""
    submission: Mapped[str | None]
    """The recruiter's id for the work. It is erased with the identities."""
