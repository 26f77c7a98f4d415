"""What the researcher is told about a batch, the wage and the cost."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby

from protostudy.helpers.money import Money
from study.participation.submissions import describe_made_up
from study.payments.accounts import Accounts
from study.payments.earnings import PAYMENT_KINDS, Earner, Sums, total
from study.payments.settlement import REASONS, Settlement
from study.payments.wages import Wage
from study.storage.usage import spent_on_tokens


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def describe_settlement(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    """What is to be paid, what is still owed after that, and the cases to review."""
    payments = settlement.payments
    for kind in PAYMENT_KINDS:
        if sums := [payment.to_send[kind] for payment in payments if kind in payment.to_send]:
            yield f"  {kind.replace('_', '-')}: {total(sums)} to {people(len(sums))}"
    if sums := [payment.paid_already for payment in payments if payment.paid_already.amount]:
        yield f"  paid by the recruiter already: {total(sums)} to {people(len(sums))}"
    listed = {payment.earner.id: payment.sums for payment in payments}
    cleared = listed.keys() - {doubt.earner.id for doubt in settlement.doubts if doubt.earner}
    left = (
        [due for kind, due in earner.owed.items() if kind not in listed.get(earner.id, ())]
        for earner in accounts.earners
        if earner.id not in cleared and not earner.made_up
    )
    if rest := list(filter(None, left)):
        owed = total(due for sums in rest for due in sums)
        yield f"Owed outside this batch: {owed} to {people(len(rest))}."
    yield from _describe_doubts(settlement)


def _describe_doubts(settlement: Settlement) -> Iterator[str]:
    if settlement.doubts:
        yield f"To review: {len(settlement.doubts)}. None is approved or rejected."
    for case, reason in REASONS.items():
        if doubts := [doubt for doubt in settlement.doubts if doubt.reason == case]:
            remedy = f" To pay them, add --accept {case}." * any(d.acceptable for d in doubts)
            yield f"  {len(doubts)} × {reason}{remedy}"
        for doubt in doubts:
            if row := doubt.row:
                deadline = doubt.deadline and f"approved automatically {doubt.deadline}"
                facts = ", ".join(filter(None, (row.status, deadline, doubt.detail)))
                yield f"    {row.worker}, submission {row.id}: {facts}"


def describe_wages(accounts: Accounts) -> Iterator[str]:
    target = accounts.settings.target_hourly
    for mode, found in groupby(accounts.wages, lambda wage: wage.mode):
        yield f"Hourly wage, {mode}, from the median time (target {target or 'not set'}):"
        for wage in found:
            yield (
                f"  {_label(wage, accounts)}: {wage.hourly} ({wage.median_pay.rounded()} for "
                f"{wage.median_seconds / 60:.1f} minutes, {people(len(wage.participant_ids))})"
            )


def settlement_warnings(accounts: Accounts, settlement: Settlement) -> Iterator[str]:
    """The warnings that hold both for paying by file and for paying by command."""
    name = accounts.study
    for batch in sorted({line.batch_id for e in accounts.earners for line in e.unconfirmed}):
        yield (
            f"Batch {batch} may have been sent, and is not sent again unless you decide so. Look "
            f"at the bonuses on the recruiter's site. If they are there, run `protostudy paid "
            f"{name} {batch}`. If you are sure that they will never come, add --undo to that."
        )
    yield from settlement.warnings
    yield from describe_made_up(name)
    totals = settlement.totals(accounts.earners)
    yield from _overpayments(accounts, totals)
    yield from _low_wages(accounts, totals)


def _low_wages(accounts: Accounts, totals: dict[int, Sums]) -> Iterator[str]:
    target, earners = accounts.settings.target_hourly, {e.id: e for e in accounts.earners}
    for wage in accounts.wages:
        label, due = f"{_label(wage, accounts)} ({wage.mode})", wage.top_up(target)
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


def _overpayments(accounts: Accounts, totals: dict[int, Sums]) -> Iterator[str]:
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


def _label(wage: Wage, accounts: Accounts) -> str:
    among = [other for other in accounts.wages if other.mode == wage.mode]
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
    yield f"Earned so far: {pay}, of which {total(paid)} is marked as paid."
    tokens = Money(spent_on_tokens(accounts.study, nothing.currency), nothing.currency).rounded_up()
    and_tokens = f" and {tokens} for tokens" if tokens.amount else ""
    yield f"Estimated cost so far, with fees{and_tokens}: {total([*costs, tokens])}."
