"""The hourly wage that a study really pays."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from statistics import median

from sqlalchemy import select

from protostudy.design import Design
from protostudy.formats.modes import Mode
from protostudy.helpers.money import CENT, Money
from study.storage.studies import load_snapshot
from study.storage.tables import Participant, db, seconds_between


@dataclass(frozen=True)
class Wage:
    """What those who finished one condition of one version earned, before any top-up."""

    version: str
    condition: str
    """Within subjects everyone meets every condition, so there it is the task's name."""
    participant_ids: tuple[int, ...]
    median_seconds: int
    """From consent to the last page."""
    median_pay: Money
    """The reward and the bonus."""

    @property
    def hourly(self) -> Money:
        return hourly(self.median_pay, self.median_seconds)

    def top_up(self, target_hourly: Money) -> Money | None:
        """The least sum a person that lifts the wage to the target, if it is under it."""
        if target_hourly.currency != self.median_pay.currency:
            return None
        short = target_hourly.amount * self.median_seconds / 3600 - self.median_pay.amount
        return Money(short.quantize(CENT, ROUND_UP), target_hourly.currency) if short > 0 else None


def hourly_wages(study: str, mode: Mode) -> list[Wage]:
    """One wage for each version and condition that someone has finished, excluded or not."""
    finishers = (
        select(Participant.id, Participant.snapshot, Participant.arm, Participant.correct)
        .add_columns(Participant.started_at, Participant.finished_at)
        .filter_by(study=study, mode=mode)
        .where(Participant.finished_at.is_not(None))
    )
    groups: dict[tuple[str, str, str], list[tuple[int, float | None, Decimal]]] = defaultdict(list)
    for row in db.session.execute(finishers).all():
        snapshot = load_snapshot(row.snapshot)
        design, task = snapshot.settings, snapshot.arms[row.arm].task
        condition = task.name if task.design == "within" else row.arm
        seconds = seconds_between(row.started_at, row.finished_at)
        pay = design.reward.amount + bonus(design, row.correct).amount
        groups[snapshot.version, condition, design.reward.currency].append((row.id, seconds, pay))
    wages = []
    for (version, condition, currency), group in sorted(groups.items()):
        ids, times, pays = zip(*group, strict=True)
        if known := [time for time in times if time is not None]:
            typical = Money(median(pays), currency)
            wages.append(Wage(version, condition, ids, max(1, round(median(known))), typical))
    return wages


def hourly(pay: Money, seconds: float) -> Money:
    return pay * (3600 / Decimal(max(1, seconds)))


def bonus(design: Design, correct: int) -> Money:
    return (design.pay.bonus_per_correct or design.reward * 0) * correct
