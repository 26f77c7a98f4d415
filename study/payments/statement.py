"""Drawing up a batch: from the study's records and a recruiter's file to the payment folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from protostudy.errors import UserError, suggest
from study.payments import overview
from study.payments.accounts import Accounts
from study.payments.batches import Holders, write_batch
from study.payments.files import PURPOSES, payment_files, write_files
from study.payments.matching import Matcher
from study.payments.reconcile import reconcile, unreconciled
from study.payments.settlement import Decisions, Settlement
from study.recruiters import PAYOUTS, RECRUITERS
from study.recruiters.payout import SubmissionsFile


@dataclass(frozen=True)
class Statement:
    text: str
    warnings: list[str]


def draw_up(
    accounts: Accounts,
    out: Path,
    file: SubmissionsFile | None,
    recruiter: str | None,
    decisions: Decisions,
) -> Statement:
    """Write what is owed now."""
    name, settlement = accounts.study, _settle(accounts, file, recruiter, decisions)
    payments = settlement.payments
    batch, earlier = write_batch(name, payments) if payments else (None, [])
    files = payment_files(settlement, file, earlier)
    warnings = [
        *accounts.warnings,
        *_written_before(earlier),
        *overview.unconfirmed_batches(accounts),
        *settlement.warnings,
        *_recruiter_warnings(settlement, file),
        *overview.low_wages(accounts),
    ]
    heading = f"Nothing to pay in {name}."
    if batch:
        heading = f"Batch {batch.id} of {name}, for {overview.people(len(payments))}:"
    paragraphs = [
        [
            heading,
            *overview.describe_payments(payments),
            *overview.describe_rest(accounts, settlement),
        ],
        list(overview.describe_wages(accounts)),
        list(overview.describe_cost(accounts)),
        [f"{out / file_name}: {PURPOSES[file_name]}." for file_name in files],
        [f"Once it is paid: protostudy paid {name} {batch.id}"] if batch else [],
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    write_files(out, files, "".join(f"Warning: {w}\n\n" for w in warnings) + text + "\n")
    return Statement(text, warnings)


def _settle(
    accounts: Accounts, file: SubmissionsFile | None, recruiter: str | None, decisions: Decisions
) -> Settlement:
    name, earners = accounts.study, accounts.earners
    if recruiter not in (None, *RECRUITERS):
        remedy = suggest(str(recruiter), RECRUITERS)
        raise UserError(f"{recruiter!r} is not a recruiter.", place="--recruiter", remedy=remedy)
    if file is None:
        return unreconciled(
            name, [e for e in earners if recruiter in (None, e.recruiter)], decisions
        )
    if recruiter not in (None, file.recruiter):
        cause = f"This file is from {file.recruiter}, not {recruiter}."
        raise UserError(cause, file=file.path, remedy="Leave out --recruiter.")
    if not any(map(Matcher(earners, file).belongs_here, file.rows)):
        raise UserError(
            "None of these submissions is from a live or pilot participant of this study.",
            file=file.path,
            remedy="Check that this is the right study's file. Nothing was written.",
        )
    return reconcile(name, earners, file, decisions)


def _written_before(earlier: Holders) -> Iterator[str]:
    for batch, people in earlier:
        yield (
            f"Sums for {overview.people(len(people))} were written out before, in batch "
            f"{batch.id} of {batch.written_at:%Y-%m-%d at %H:%M} UTC. If you paid it, do not pay "
            f"them again: run `protostudy paid {batch.study} {batch.id}` and then this command."
        )


def _recruiter_warnings(settlement: Settlement, file: SubmissionsFile | None) -> Iterator[str]:
    for via in PAYOUTS:
        payments = [payment for payment in settlement.payments if payment.recruiter == via]
        title = RECRUITERS[via].title
        if payments and not file:
            yield (
                f"Nothing was checked against {title}, which may have paid some of this already. "
                "Give its file with --submissions."
            )
        if foreign := sum(payment.in_foreign_currency for payment in payments):
            yield (
                f"{title} does not pay the currency that is owed to {overview.people(foreign)}, "
                "so its lists leave them out. Convert their sums in payments.csv, and pay by hand."
            )
