"""What the researcher is told about a batch, the wage and the cost."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from protostudy.design.plans import arms
from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from study.definition.settings import StudyFile
from study.payments.earnings import PAYMENT_KINDS, Earner, total
from study.payments.reconcile import REASONS, Payment, Settlement
from study.payments.wages import Wage, bonus
from study.recruiters import RECRUITERS

Wages = Mapping[Mode, Sequence[Wage]]


def people(count: int) -> str:
    return "1 person" if count == 1 else f"{count} people"


def describe_payments(payments: Sequence[Payment]) -> Iterator[str]:
    for kind in PAYMENT_KINDS:
        if sums := [payment.to_send[kind] for payment in payments if kind in payment.to_send]:
            yield f"  {kind.replace('_', '-')}: {total(sums)} to {people(len(sums))}"
    if sums := [due for p in payments for k, due in p.earner.owed.items() if k == p.by_recruiter]:
        yield f"  paid by the recruiter already: {total(sums)} to {people(len(sums))}"


def describe_doubts(settlement: Settlement) -> Iterator[str]:
    counts = Counter(doubt.reason for doubt in settlement.doubts)
    if counts:
        yield f"To review: {counts.total()}. None is approved or rejected."
    yield from (f"  {counts[case]} × {reason}" for case, reason in REASONS.items() if counts[case])


def describe_wages(wages: Wages, target: Money) -> Iterator[str]:
    for mode, found in wages.items():
        if found:
            yield f"Hourly wage, {mode}, from the median time (target {target}):"
        for wage in found:
            yield (
                f"  {_label(wage, found)}: {wage.hourly} ({wage.median_pay * 1} for "
                f"{wage.median_seconds / 60:.1f} minutes, {people(len(wage.participant_ids))})"
            )


def low_wages(wages: Wages, target: Money, earners: Iterable[Earner]) -> Iterator[str]:
    topped_up = {earner.id for earner in earners if "top_up" in {**earner.owed, **earner.paid}}
    for mode, found in wages.items():
        for wage in found:
            if (top_up := wage.top_up(target)) and not topped_up.issuperset(wage.participant_ids):
                yield (
                    f"{_label(wage, found)} ({mode}) pays {wage.hourly} an hour, under the target "
                    f"of {target}. A top-up of {top_up} each would reach it: add --top-up."
                )


def _label(wage: Wage, among: Sequence[Wage]) -> str:
    several = any(other.version != wage.version for other in among)
    return f"{wage.condition}, version {wage.version}" if several else wage.condition


def describe_cost(design: StudyFile, earners: Sequence[Earner], filled: int) -> Iterator[str]:
    """`filled` is the number of places that hold a usable completion."""
    earned = [(e.recruiter, due) for e in earners for due in (*e.paid.values(), *e.owed.values())]
    pay = [design.reward * 0, *(due for _, due in earned)]
    fees = [
        Money(due.amount * RECRUITERS[via].fee_rate(design.pay), due.currency)
        for via, due in earned
    ]
    paid = [design.reward * 0, *(due for earner in earners for due in earner.paid.values())]
    yield f"Earned so far: {total(pay)}, of which {total(paid)} is recorded as paid."
    yield f"Estimated cost so far, with fees: {total(pay + fees)}."
    if (left := sum(arm.wanted for arm in arms(design)) - filled) > 0:
        rate = max(
            recruiter.fee_rate(design.pay) for recruiter in design.recruiters.accepted().values()
        )
        trials = design.items.per_participant
        each = [design.reward, bonus(design, trials)]
        rest = [Money(due.amount * left * (1 + rate), due.currency) for due in each]
        yield (
            f"Estimated cost with {left} more usable completions, at a {float(100 * rate):g}% fee"
            f"{' and the full bonus' if each[1].amount else ''}: {total(pay + fees + rest)}."
        )
