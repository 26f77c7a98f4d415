"""The folder of payment files. They hold recruiters' ids, and nothing from the export."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from pathlib import Path

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from protostudy.helpers.tables import write_table
from study.payments.earnings import PAYMENT_KINDS, total
from study.payments.reconcile import REASONS, Doubt, Payment, Settlement
from study.payments.submissions import Submissions

SUMMARY = "batch.txt"
PURPOSES = {
    "payments.csv": "everyone in the batch, and what to pay them",
    "review.csv": "the cases for you to judge, which are not approved",
    "mturk-approve.csv": "upload it to MTurk, and send any other sum as a bonus",
    "prolific-approve.txt": "paste it into Prolific's bulk approval",
    "prolific-bonus.txt": "paste it into Prolific's bulk bonus payment, once",
    "prolific-pilot-approve.txt": "paste it into the pilot's bulk approval",
    "prolific-pilot-bonus.txt": "paste it into the pilot's bulk bonus payment, once",
}

Files = dict[str, pd.DataFrame | str]


def payment_files(settlement: Settlement, file: Submissions | None) -> Files:
    """The files that have something in them, by name."""
    payments = settlement.payments
    files: Files = {
        "payments.csv": pd.DataFrame(map(_payment_row, payments)),
        "review.csv": pd.DataFrame(map(_review_row, settlement.doubts)),
    }
    if file and file.recruiter == "mturk":
        files["mturk-approve.csv"] = _mturk_approvals(payments, file)
    prolific = [payment for payment in payments if payment.recruiter == "prolific"]
    for mode, prefix in {"live": "prolific", "pilot": "prolific-pilot"}.items():
        # Prolific takes lists study by study, and there a pilot is a study of its own.
        listed = [payment for payment in prolific if payment.earner.mode == mode and payment.worker]
        files[f"{prefix}-approve.txt"] = _lines(p.worker for p in listed if "reward" in p.to_send)
        files[f"{prefix}-bonus.txt"] = _prolific_bonuses(listed)
    return {name: content for name, content in files.items() if len(content)}


def _payment_row(payment: Payment) -> dict[str, str]:
    earner, owed = payment.earner, payment.earner.owed
    amounts: dict[str, Iterable[Money]] = {
        **{kind: [owed[kind]] if kind in owed else [] for kind in PAYMENT_KINDS},
        "paid_by_recruiter": [due for kind, due in owed.items() if kind == payment.by_recruiter],
        "to_pay": payment.to_send.values(),
    }
    return {
        "recruiter": payment.recruiter,
        "mode": earner.mode,
        "worker": payment.worker,
        "submission": payment.submission,
        "code": earner.code,
        **{column: f"{_amount(dues):.2f}" for column, dues in amounts.items()},
        "currency": next(iter(owed.values())).currency,
    }


def _review_row(doubt: Doubt) -> dict[str, str]:
    row, earner = doubt.row, doubt.earner
    # What a second submission's maker is owed goes with their first.
    owed = earner.owed.values() if earner and doubt.reason != "second_submission" else ()
    return {
        "worker": row.worker if row else earner.worker if earner else "",
        "submission": row.id if row else earner.submission if earner else "",
        "status": row.status if row else "",
        "submitted_code": row.code if row else "",
        "given_code": earner.code if earner and earner.work == "finished" else "",
        "case": doubt.reason,
        "reason": REASONS[doubt.reason],
        "owed": total(owed),
    }


def _mturk_approvals(payments: Sequence[Payment], file: Submissions) -> pd.DataFrame:
    approved = {payment.submission for payment in payments if "reward" in payment.to_send}
    marks = ["x" if row.id in approved else "" for row in file.rows]
    return file.table.assign(Approve=marks, Reject="") if approved else pd.DataFrame()


def _prolific_bonuses(payments: Sequence[Payment]) -> str:
    """In pounds or dollars. Elsewhere Prolific counts in cents, but here `150` pays 150.00."""
    bonuses: defaultdict[str, list[Money]] = defaultdict(list)
    for payment in payments:
        bonuses[payment.worker] += [due for k, due in payment.to_send.items() if k != "reward"]
    return _lines(f"{worker},{_amount(dues):.2f}" for worker, dues in bonuses.items() if dues)


def _amount(sums: Iterable[Money]) -> Decimal:
    return sum((money.amount for money in sums), Decimal(0))


def _lines(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def refuse_to_overwrite(out: Path, submissions: Path | None) -> None:
    """Only an earlier batch's files may be replaced."""
    if out.is_file():
        raise UserError("This is a file.", file=out, remedy="Name a folder.")
    for path in (out / name for name in PURPOSES):
        if path.exists() and (
            not (out / SUMMARY).exists() or (submissions and path.samefile(submissions))
        ):
            raise UserError("This would be overwritten.", file=path, remedy="Choose another --out.")


def write_files(out: Path, files: Files, summary: str) -> None:
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A list left over from an earlier batch would be paid again.
    for name in (*PURPOSES, SUMMARY):
        (out / name).unlink(missing_ok=True)
    for name, content in {SUMMARY: summary, **files}.items():
        (out / name).touch(mode=0o600)
        if isinstance(content, str):
            (out / name).write_text(content, "utf-8")
        else:
            write_table(out / name, content)
