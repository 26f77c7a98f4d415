"""Setting a recruiter's submissions against the study's own records, both ways."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.helpers.money import Money
from study.payments.earnings import Earner, PaymentKind
from study.payments.matching import Matcher
from study.payments.settlement import Decisions, Doubt, Payment, Settlement
from study.recruiters import PAYOUTS, RECRUITERS
from study.recruiters.payout import PAID_STATES, Submission, Submissions
from study.storage.listings import as_listed, listings_of
from study.storage.studies import load_snapshot
from study.storage.tables import StoredSnapshot, db

# Of one person's submissions, the one that has been paid counts, and else one that can be.
_ORDER = dict.fromkeys(PAID_STATES, 0) | {"waiting": 1}
_CLAIMS_PAY = ("waiting", "approved", "partial", "unknown")


def unreconciled(study: str, earners: Sequence[Earner], decisions: Decisions) -> Settlement:
    """Everyone who is owed something, by the study's records alone."""
    decisions.refuse_unknown([])
    settlement = Settlement()
    for via, mode in sorted({(earner.recruiter, earner.mode) for earner in earners}):
        group = [earner for earner in earners if (earner.recruiter, earner.mode) == (via, mode)]
        approval = _approval(study, group, decisions, settlement) if via in PAYOUTS else None
        for earner in filter(lambda earner: earner.owed, group):
            payment = Payment(earner, via, earner.worker, earner.submission, earner.owed)
            if "reward" in earner.owed and approval and _comparable(approval, earner):
                payment = replace(payment, sums=earner.owed_once(approval))
            elif "screen_out" in earner.owed and _was_paid_on_leaving(study, earner):
                if not (received := _stated(decisions, earner, "screened_out")):
                    settlement.doubts.append(Doubt("unknown_sum", None, earner))
                    continue
                payment = replace(payment, sums=earner.owed_once(received), by_recruiter=["reward"])
            settlement.add(payment)
    settlement.payments.sort(key=lambda each: (each.recruiter, each.worker, each.earner.code))
    return settlement


def reconcile(
    study: str, earners: Sequence[Earner], submissions: Submissions, decisions: Decisions
) -> Settlement:
    decisions.refuse_unknown(submissions.rows)
    via, settlement = submissions.recruiter, Settlement()
    matcher = Matcher(earners, submissions, _shared_codes(study, via))
    rows = sorted(submissions.rows, key=lambda row: (_ORDER.get(row.state, 2), row.worker, row.id))
    matches = [(row, matcher.earner_of(row)) for row in rows]
    unstated = [earner for row, earner in matches if earner and not row.pays]
    approval = _approval(study, unstated, decisions, settlement)
    seen: set[int] = set()
    settled: set[int] = set()
    for row, earner in matches:
        pays = earner and _pays(row, earner, approval, decisions)
        news = earner and earner.id not in seen and (earner.owed or row.state in PAID_STATES)
        if not (news or row.state in _CLAIMS_PAY):
            continue
        reason = matcher.doubt(row, earner)
        if earner:
            seen.add(earner.id)
            if earner.id in settled or earner.paid_submission.upper() not in ("", row.id.upper()):
                reason = "second_submission"
        if reason and not decisions.accepts(doubt := Doubt(reason, row, earner)):
            settlement.doubts.append(doubt)
        elif earner and pays:
            settled.add(earner.id)
            made: list[PaymentKind] = [] if row.state == "waiting" else ["reward"]
            payment = Payment(earner, via, row.worker, row.id, earner.owed_once(pays), made)
            settlement.add(payment, row)
        elif earner and earner.owed:
            settlement.doubts.append(Doubt("unknown_sum", row, earner))
    settlement.doubts.extend(
        Doubt("never_submitted" if earner.work == "finished" else "unpaid_screen_out", None, earner)
        for earner in earners
        if earner.recruiter == via and earner.owed and earner.id not in seen
    )
    settlement.payments.sort(key=lambda payment: (payment.worker, payment.submission))
    return settlement


def _pays(
    row: Submission, earner: Earner, approval: Money | None, decisions: Decisions
) -> Money | None:
    """What the recruiter has paid on a submission, or pays on its approval. None if unknown."""
    recorded = earner.paid.get("reward")
    if row.state == "waiting" and recorded:
        return recorded  # The ledger says that this is settled, so it is not approved again.
    if row.state not in ("waiting", *PAID_STATES):
        return earner.nothing
    state = "approved" if row.state == "waiting" else row.state
    if stated := _stated(decisions, earner, row.id.lower()) or _stated(decisions, earner, state):
        return stated
    if row.pays and _comparable(row.pays, earner):
        return row.pays
    if recorded and recorded.amount:
        return recorded
    if state != "approved":
        return None
    return approval if approval and _comparable(approval, earner) else earner.reward


def _stated(decisions: Decisions, earner: Earner, what: str) -> Money | None:
    if (stated := decisions.received.get(what)) and not _comparable(stated, earner):
        cause = f"{stated} cannot be set against what was promised."
        raise UserError(cause, place="--received", remedy=f"Give it in {earner.reward.currency}.")
    return stated


def _comparable(money: Money, earner: Earner) -> bool:
    return money.currency == earner.reward.currency


def _approval(
    study: str, earners: Iterable[Earner], decisions: Decisions, settlement: Settlement
) -> Money | None:
    """What an approval pays where the recruiter does not say: the reward that it started with."""
    group = sorted(earners, key=lambda earner: earner.id)
    if not group:
        return None
    first = group[0]
    if stated := _stated(decisions, first, "approved"):
        return stated
    listings = listings_of(study, first.recruiter) if first.mode == "live" else ()
    if len(listings) == 1:
        return Money.parse(listings[0].reward)
    if any(earner.reward != first.reward and "reward" in earner.owed for earner in group):
        site = RECRUITERS[first.recruiter].describe()
        settlement.warnings.append(
            f"The reward changed during the study. An approval on {site} is taken to pay the "
            f"first, {first.reward}, and whoever was promised more gets the difference. If it "
            'pays another sum, add --received "approved=SUM".'
        )
    return first.reward


def _was_paid_on_leaving(study: str, earner: Earner) -> bool:
    recruiter = load_snapshot(earner.snapshot).settings.recruiters.accepted()[earner.recruiter]
    return as_listed(recruiter, study, earner.mode).pays_screen_out()


def _shared_codes(study: str, via: str) -> set[str]:
    """Every completion code that the study has given out, since one can be corrected."""
    digests = db.session.scalars(select(StoredSnapshot.digest).filter_by(study=study)).all()
    settings = [load_snapshot(digest).settings.recruiters.accepted().get(via) for digest in digests]
    settings += [RECRUITERS[via]().as_listed(listing.terms) for listing in listings_of(study, via)]
    return {code for each in settings if each and (code := each.shared_code())}
