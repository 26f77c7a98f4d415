"""Drawing up a batch: from the study's records and a recruiter's file to the payment folder."""

from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import select

from protostudy.errors import UserError, suggest
from protostudy.folders import StudyFolder
from protostudy.helpers.table_options import AS_USUAL, TableOptions
from study.definition.settings import read_settings
from study.participation.admission import occupancy
from study.payments import overview
from study.payments.batches import store_batch, unrecorded_overlaps
from study.payments.earnings import Earner, load_earners, total
from study.payments.files import PURPOSES, payment_files, refuse_to_overwrite, write_files
from study.payments.reconcile import Settlement, reconcile, unreconciled
from study.payments.submissions import read_submissions
from study.payments.wages import hourly_wages
from study.recruiters import PAYOUTS, RECRUITERS
from study.recruiters.base import REAL_MODES
from study.recruiters.payout import Submissions
from study.storage.ledger import Batch
from study.storage.studies import load_snapshot
from study.storage.tables import StoredSnapshot, Study, db


@dataclass(frozen=True)
class Statement:
    text: str
    warnings: list[str]


def draw_up(
    folder: StudyFolder,
    out: Path,
    submissions: Path | None = None,
    recruiter: str | None = None,
    *,
    top_up: bool = False,
    options: TableOptions = AS_USUAL,
) -> Statement:
    """Write what is owed now. The target wage and the fees are those in study.toml today."""
    name, design = folder.name, read_settings(folder)
    file = read_submissions(submissions, options) if submissions else None
    refuse_to_overwrite(out, submissions)
    wages = {mode: hourly_wages(name, mode) for mode in REAL_MODES}
    top_ups = {
        participant: due
        for found in wages.values()
        for wage in found
        if top_up and (due := wage.top_up(design.target_hourly))
        for participant in wage.participant_ids
    }
    earners = load_earners(name, top_ups)
    settlement = _settle(name, earners, file, recruiter)
    files = payment_files(settlement, file)
    batch = store_batch(name, settlement.payments) if settlement.payments else None

    warnings = [
        *_overlap_warnings(batch),
        *_recruiter_warnings(settlement, file),
        *overview.low_wages(wages, design.target_hourly, earners),
    ]
    paragraphs = [
        [
            *_describe_batch(name, batch, settlement, earners),
            *overview.describe_doubts(settlement),
        ],
        list(overview.describe_wages(wages, design.target_hourly)),
        list(overview.describe_cost(design, earners, _places_filled(name))),
        [f"{out / file_name}: {PURPOSES[file_name]}." for file_name in files],
        [f"Once it is paid: protostudy paid {name} {batch.id}"] if batch else [],
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines)
    write_files(out, files, "".join(f"Warning: {w}\n\n" for w in warnings) + text + "\n")
    return Statement(text, warnings)


def _settle(
    name: str, earners: list[Earner], file: Submissions | None, recruiter: str | None
) -> Settlement:
    if recruiter not in (None, *RECRUITERS):
        remedy = suggest(str(recruiter), RECRUITERS)
        raise UserError(f"{recruiter!r} is not a recruiter.", place="--recruiter", remedy=remedy)
    if file is None:
        return unreconciled(e for e in earners if recruiter in (None, e.recruiter))
    if recruiter not in (None, file.recruiter):
        cause = f"This file is from {file.recruiter}, not {recruiter}."
        raise UserError(cause, file=file.path, remedy="Leave out --recruiter.")
    return reconcile(earners, file, _shared_codes(name, file.recruiter))


def _shared_codes(name: str, recruiter: str) -> set[str]:
    """Every completion code that the study has given out, since one can be corrected."""
    digests = db.session.scalars(select(StoredSnapshot.digest).filter_by(study=name)).all()
    settings = [
        load_snapshot(digest).settings.recruiters.accepted().get(recruiter) for digest in digests
    ]
    return {code for each in settings if each and (code := each.shared_code())}


def _places_filled(name: str) -> int:
    study = db.session.get(Study, name)
    if not (study and study.snapshot):
        return 0
    snapshot = load_snapshot(study.snapshot)
    usable = occupancy(name, "live", snapshot.version).usable
    return sum(min(usable[arm.name], arm.wanted) for arm in snapshot.arms.values())


def _describe_batch(
    name: str, batch: Batch | None, settlement: Settlement, earners: list[Earner]
) -> list[str]:
    payments = settlement.payments
    lines = [f"Nothing to pay in {name}."]
    if batch:
        heading = f"Batch {batch.id} of {name}, for {overview.people(len(payments))}:"
        lines = [heading, *overview.describe_payments(payments)]
    listed = {payment.earner.id for payment in payments}
    if others := [earner for earner in earners if earner.owed and earner.id not in listed]:
        owed = total(due for earner in others for due in earner.owed.values())
        lines.append(f"Owed outside this batch: {owed} to {overview.people(len(others))}.")
    return lines


def _overlap_warnings(batch: Batch | None) -> list[str]:
    return [
        f"{count} of these sums are also in batch {other.id}, written on "
        f"{other.written_at:%Y-%m-%d at %H:%M} UTC and not recorded as paid. If you paid it, run "
        f"`protostudy paid {other.study} {other.id}` and then this command again."
        for other, count in (unrecorded_overlaps(batch) if batch else ())
    ]


def _recruiter_warnings(settlement: Settlement, file: Submissions | None) -> list[str]:
    payments = settlement.payments
    if file:
        return list(PAYOUTS[file.recruiter].warnings([each.transfer() for each in payments], file))
    return [
        f"Nothing was checked against {RECRUITERS[via].title}, which may have paid some of this "
        "already. Give its file with --submissions."
        for via in PAYOUTS
        if any(payment.recruiter == via for payment in payments)
    ]
