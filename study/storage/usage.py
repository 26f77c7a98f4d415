"""What calls to live models have cost."""

from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, update

from protostudy.formats.modes import Mode
from study.storage.studies import insert_if_absent
from study.storage.tables import Usage, db

_ADD = (
    update(Usage)
    .filter_by(study=bindparam("of"), pseudonym=bindparam("who"), currency=bindparam("paid_in"))
    .values(calls=Usage.calls + bindparam("more"), cost=Usage.cost + bindparam("dearer"))
)


class Account(NamedTuple):
    """To whom a call is charged."""

    study: str
    currency: str
    pseudonym: str = ""
    mode: Mode = "preview"

    def charge(self, cost: Decimal, calls: int = 0) -> None:
        """A negative cost gives back what a call did not need. The caller commits."""
        key = {"of": self.study, "who": self.pseudonym, "paid_in": self.currency}
        amounts = key | {"more": calls, "dearer": cost}
        if not db.session.connection().execute(_ADD, amounts).rowcount:
            insert_if_absent(Usage, **self._asdict(), calls=0, cost=Decimal(0))
            db.session.connection().execute(_ADD, amounts)


def spent_on_tokens(study: str, currency: str) -> Decimal:
    total = select(func.sum(Usage.cost)).filter_by(study=study, currency=currency)
    return db.session.scalar(total) or Decimal(0)


def calls_in_previews(study: str) -> int:
    total = select(func.sum(Usage.calls)).filter_by(study=study, mode="preview")
    return db.session.scalar(total.where(Usage.pseudonym != "")) or 0
