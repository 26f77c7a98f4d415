"""What the researcher is told about a batch, the wage and the cost."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal

from protostudy.helpers.money import Money
from study.participation.places import occupancy
from study.payments.accounts import Accounts
from study.payments.earnings import PAYMENT_KINDS, Earner, Sums, lines_by_person, total
from study.payments.settlement import REASONS, Payment, Settlement
from study.payments.wages import Wage
from study.recruiters import RECRUITERS
from study.storage.studies import opened_snapshot


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def describe_payments(payments: Sequence[Payment]) -> Iterator[str]:
    for kind in PAYMENT_KINDS:
        if sums := [payment.to_send[kind] for payment in payments if kind in payment.to_send]:
            yield f"  {kind.replace('_', '-')}: {total(sums)} to {people(len(sums))}"
    if sums := [payment.paid_already for payment in payments if payment.paid_already.amount]:
        yield f"  paid by the recruiter already: {total(sums)} to {people(len(sums))}"


def describe_rest(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    """What is owed and not in the batch, and why."""
    listed = {payment.earner.id: payment.sums for payment in settlement.payments}
    cleared = listed.keys() - {doubt.earner.id for doubt in settlement.doubts if doubt.earner}
    left = (
        [due for kind, due in earner.owed.items() if kind not in listed.get(earner.id, ())]
        for earner in accounts.earners
        if earner.id not in cleared and not earner.made_up
    )
    rest = list(filter(None, left))
    if rest:
        owed = total(due for sums in rest for due in sums)
        yield f"Owed outside this batch: {owed} to {people(len(rest))}."
    yield from describe_doubts(settlement)


def describe_doubts(settlement: Settlement) -> Iterator[str]:
    if settlement.doubts:
        yield f"To review: {len(settlement.doubts)}. None is approved or rejected."
    for case, reason in REASONS.items():
        if doubts := [doubt for doubt in settlement.doubts if doubt.reason == case]:
            remedy = (
                f" To pay them, add --accept {case}." if any(d.acceptable for d in doubts) else ""
            )
            yield f"  {len(doubts)} × {reason}{remedy}"
            for row, detail in ((doubt.row, doubt.detail) for doubt in doubts if doubt.row):
                deadline = row.deadline and f"approved automatically {row.deadline}"
                facts = ", ".join(filter(None, (row.status, deadline, detail)))
                yield f"    {row.worker}, submission {row.id}: {facts}"


def unconfirmed_batches(accounts: Accounts) -> Iterator[str]:
    name = accounts.study
    for batch in sorted({line.batch_id for e in accounts.earners for line in e.unconfirmed}):
        yield (
            f"Batch {batch} may have been sent, and is not sent again unless you decide so. Look "
            f"at the bonuses on the recruiter's site. If they are there, run `protostudy paid "
            f"{name} {batch}`. If you are sure that they will never come, add --undo to that."
        )


def written_batches(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    held = {d.earner.id for d in settlement.doubts if d.earner and d.reason == "written_out"}
    written = lines_by_person(accounts.study, "written") if held else {}
    for batch in sorted({line.batch_id for person in held for line in written[person]}):
        yield (
            f"Batch {batch} was written to files, so its bonuses are not sent. If you paid it, run "
            f"`protostudy paid {accounts.study} {batch}`, and else add --undo to that."
        )


def describe_wages(accounts: Accounts) -> Iterator[str]:
    target = accounts.settings.target_hourly
    for mode, found in accounts.wages.items():
        if found:
            yield f"Hourly wage, {mode}, from the median time (target {target or 'not set'}):"
        for wage in found:
            yield (
                f"  {_label(wage, found)}: {wage.hourly} ({wage.median_pay.rounded()} for "
                f"{wage.median_seconds / 60:.1f} minutes, {people(len(wage.participant_ids))})"
            )


def low_wages(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    target, earners = accounts.settings.target_hourly, {e.id: e for e in accounts.earners}
    totals = settlement.totals(accounts.earners)
    for mode, found in accounts.wages.items():
        for wage in found:
            label, due = f"{_label(wage, found)} ({mode})", wage.top_up(target)
            got = [(earners[number], totals[number]) for number in wage.participant_ids]
            least = min(sums.get("reward", wage.reward).amount for _, sums in got)
            reward = Money(max(least, wage.reward.amount), wage.reward.currency)
            yield from (f"{label}: {sentence}" for sentence in wage.under_minimums(reward))
            if due and any(_lacks(due, earner, sums) for earner, sums in got):
                yield (
                    f"{label} pays {wage.hourly} an hour, under the target of {target}. A top-up "
                    f"of {due} each would reach it: add --top-up, which lists what they lack of it."
                )


def _lacks(top_up: Money, earner: Earner, got: Sums) -> bool:
    beyond = got.get("top_up", earner.nothing).amount + max(Decimal(0), earner.surplus(got).amount)
    return "top_up" not in earner.earned and beyond < top_up.amount


def overpayments(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    totals = settlement.totals(accounts.earners)
    overpaid = defaultdict(list)
    for earner in accounts.earners:
        if (surplus := earner.surplus(totals[earner.id])).amount > 0:
            overpaid[surplus].append(earner.worker or earner.code or "an erased id")
    for surplus, who in overpaid.items():
        yield (
            f"Overpaid by {surplus}{' each' * (len(who) > 1)}: {', '.join(who)}. That happens when "
            "the recruiter raises the reward, or approves work that was unfinished or paid "
            "another way. Nothing is taken back."
        )


def _label(wage: Wage, among: Sequence[Wage]) -> str:
    version = f", version {wage.version}" if any(w.version != wage.version for w in among) else ""
    reward = f", reward {wage.reward}" if any(w.reward != wage.reward for w in among) else ""
    return f"{wage.condition}{version}{reward}"


def describe_cost(accounts: Accounts) -> Iterator[str]:
    settings, earners = accounts.settings, [e for e in accounts.earners if not e.made_up]
    earned = [(e.recruiter, due) for e in earners for due in (*e.paid.values(), *e.owed.values())]
    nothing = settings.reward * 0
    paid = [nothing, *(due for earner in earners for due in earner.paid.values())]
    costs = [nothing, *(settings.with_fee(due, via) for via, due in earned)]
    pay = total([nothing, *(due for _, due in earned)])
    yield f"Earned so far: {pay}, of which {total(paid)} is recorded as paid."
    yield f"Estimated cost so far, with fees: {total(costs)}."
    if (left := settings.places - _places_filled(accounts.study)) > 0:
        via = settings.expected_recruiter
        rate, rest = RECRUITERS[via].fee_rate(settings.pay), settings.most_pay * left
        yield (
            f"Estimated cost with {left} more usable completions, at a {float(100 * rate):g}% fee"
            f"{' and the full bonus' if settings.most_bonus.amount else ''}: "
            f"{total([*costs, settings.with_fee(rest, via)])}."
        )


def _places_filled(name: str) -> int:
    if not (snapshot := opened_snapshot(name)):
        return 0
    return occupancy(name, "live", snapshot.version).filled(snapshot.arms.values())
