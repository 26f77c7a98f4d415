"""Setting a recruiter's submissions against the study's own records, both ways."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from study.payments.earnings import Earner, PaymentKind
from study.recruiters import RECRUITERS
from study.recruiters.base import without_spaces
from study.recruiters.payout import Submission, Submissions, Transfer

REASONS = {
    "no_answers": "Submitted, but the study has no answers under this id.",
    "partial": "Submitted, but did not finish.",
    "withdrew": "Submitted, but withdrew before finishing.",
    "failed_quiz": "Submitted, but did not pass the quiz. Approving pays the full reward.",
    "wrong_code": "Finished, but submitted a wrong code or none.",
    "borrowed_code": "Submitted the code of another id: it is shared, or the id was mistyped.",
    "shared_code": "Finished, but someone else submitted the same code.",
    "other_submission": "Finished, but under another submission than this one.",
    "second_submission": "Finished once, and is paid for another submission than this one.",
    "rejected": "Finished, but was rejected.",
    "unknown_status": "Finished, but this status does not say whether they were paid.",
    "never_submitted": "Finished, but never submitted, or is in another or a later file.",
    "unpaid_screen_out": "Is owed the screen-out payment, and has no submission to pay it on.",
}
_PERSONAL_CODE = re.compile(r"(?=(PS[0-9A-Z]{8}))")


@dataclass(frozen=True)
class Payment:
    """All that one person is owed."""

    earner: Earner
    recruiter: str
    worker: str
    submission: str
    by_recruiter: PaymentKind | None = None
    """The sum that the recruiter has paid already. It is recorded, and not sent again."""

    @property
    def to_send(self) -> dict[PaymentKind, Money]:
        return {kind: due for kind, due in self.earner.owed.items() if kind != self.by_recruiter}

    def transfer(self) -> Transfer:
        return Transfer(
            self.worker,
            self.submission,
            self.earner.mode,
            reward=self.earner.owed.get("reward"),
            approve="reward" in self.to_send,
            bonuses=[due for kind, due in self.to_send.items() if kind != "reward"],
        )


@dataclass(frozen=True)
class Doubt:
    """A case for the researcher to judge. `reason` is a key of `REASONS`."""

    reason: str
    row: Submission | None
    earner: Earner | None


@dataclass(frozen=True)
class Settlement:
    payments: list[Payment] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


def unreconciled(earners: Iterable[Earner]) -> Settlement:
    """Everyone who is owed something, by the study's records alone."""
    return Settlement([Payment(e, e.recruiter, e.worker, e.submission) for e in earners if e.owed])


def reconcile(
    earners: Sequence[Earner], file: Submissions, common_codes: Collection[str] = ()
) -> Settlement:
    """`common_codes` are those that the recruiter expects from everyone who finishes."""
    matcher = _Matcher(earners, file, common_codes)
    if not any(map(matcher.belongs_here, file.rows)):
        raise UserError(
            "None of these submissions is from a live or pilot participant of this study.",
            file=file.path,
            remedy="Check that this is the right study's file. Nothing was written.",
        )
    settlement = Settlement()
    seen: set[int] = set()
    settled: set[int] = set()
    # Of one person's submissions, the one that has been paid counts, and else one that can be.
    order = {"approved": 0, "screened_out": 0, "waiting": 1}
    for row in sorted(file.rows, key=lambda row: (order.get(row.state, 2), row.worker, row.id)):
        earner = matcher.earner_of(row)
        submitted = row.state in ("waiting", "approved", "unknown")
        if earner and earner.work == "finished":
            if not submitted and (earner.id in seen or not earner.owed):
                continue
            again = earner.id in settled or earner.paid_submission.upper() not in (
                "",
                row.id.upper(),
            )
            reason = "second_submission" if again else matcher.doubt_about_finisher(row, earner)
            payable = reason is None
        else:
            reason = matcher.doubt_about_other(row, earner) if submitted else None
            payable = row.state != "unknown" and not (earner and earner.id in settled)
        if reason:
            settlement.doubts.append(Doubt(reason, row, earner))
        if earner:
            seen.add(earner.id)
        if earner and payable:
            settled.add(earner.id)
            if earner.owed:
                paid = _paid_by_recruiter(row, earner)
                settlement.payments.append(
                    Payment(earner, file.recruiter, row.worker, row.id, paid)
                )
    settlement.doubts.extend(
        Doubt("never_submitted" if earner.work == "finished" else "unpaid_screen_out", None, earner)
        for earner in earners
        if earner.recruiter == file.recruiter and earner.owed and earner.id not in seen
    )
    settlement.payments.sort(key=lambda payment: (payment.worker, payment.submission))
    return settlement


def _paid_by_recruiter(row: Submission, earner: Earner) -> PaymentKind | None:
    if row.state not in ("approved", "screened_out"):
        return None
    return "reward" if earner.work == "finished" else "screen_out"


class _Matcher:
    """Finds who is behind a submission, and what does not fit."""

    def __init__(
        self, earners: Sequence[Earner], file: Submissions, common_codes: Collection[str]
    ) -> None:
        self.common_codes = {_tidy(code) for code in common_codes}
        self.by_code = {earner.code: earner for earner in earners}
        self.by_worker: defaultdict[str, list[Earner]] = defaultdict(list)
        for earner in earners:
            if earner.recruiter == file.recruiter:
                self.by_worker[earner.worker].append(earner)
        self.submitters: defaultdict[str, set[str]] = defaultdict(set)
        for row in file.rows:
            if row.state != "rejected":
                for code in _personal_codes(row):
                    self.submitters[code].add(row.worker)

    def earner_of(self, row: Submission) -> Earner | None:
        # One worker can be in the pilot and in the live study. A plain link is known by its code.
        candidates = self.by_worker[row.worker] + [
            owner
            for owner in self._owners(row)
            if RECRUITERS[owner.recruiter].plain
            and owner.worker.upper() in ("", row.worker.upper())
        ]
        return max(
            candidates,
            key=lambda earner: (
                _same_submission(row, earner),
                earner.code in _personal_codes(row),
                earner.mode == "live",
            ),
            default=None,
        )

    def belongs_here(self, row: Submission) -> bool:
        """A worker's id alone proves little, since they may also have done another study."""
        return bool(self._owners(row)) or any(
            _same_submission(row, earner) or not (earner.submission or _personal_codes(row))
            for earner in self.by_worker[row.worker]
        )

    def doubt_about_finisher(self, row: Submission, earner: Earner) -> str | None:
        own_code = earner.code in _personal_codes(row)
        if earner.submission and not (_same_submission(row, earner) or own_code):
            return "other_submission"
        # Whoever approved it, or recorded it as paid, has judged the rest.
        if row.state == "approved" or "reward" in earner.paid:
            return None
        if row.state != "waiting":
            reasons = {"unsubmitted": "never_submitted", "rejected": "rejected"}
            return reasons.get(row.state, "unknown_status")
        if own_code:
            return "shared_code" if self.submitters[earner.code] != {row.worker} else None
        if _tidy(row.code) in self.common_codes:
            return None
        return "borrowed_code" if self._owners(row) else "wrong_code"

    def doubt_about_other(self, row: Submission, earner: Earner | None) -> str:
        if any(owner is not earner for owner in self._owners(row)):
            return "borrowed_code"
        return earner.work if earner and earner.work != "none" else "no_answers"

    def _owners(self, row: Submission) -> list[Earner]:
        return [self.by_code[code] for code in _personal_codes(row) if code in self.by_code]


def _same_submission(row: Submission, earner: Earner) -> bool:
    return row.id.upper() == earner.submission.upper()


def _personal_codes(row: Submission) -> list[str]:
    return _PERSONAL_CODE.findall(_tidy(row.code))


def _tidy(code: str) -> str:
    return without_spaces(code).upper()
