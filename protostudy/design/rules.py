"""What is done with the answers: pay, exclusion and the analysis plan."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field

from protostudy.helpers.money import WrittenMoney
from protostudy.helpers.schema import Settings

Flag = Literal["speeding", "identical", "left_tab", "pasted", "automated"]
Unit = Literal["two-way", "participants", "answers"]


class Pay(Settings):
    """Pay beyond the reward, in the reward's currency."""

    screen_out: WrittenMoney | None = None
    """Paid to those who do not pass the quiz."""
    bonus_per_correct: WrittenMoney | None = None
    """Paid for each correct scored answer."""
    target_hourly: WrittenMoney | None = None
    """The hourly wage to reach. If unset, 10 in the reward's currency."""
    fee_percent: dict[str, Annotated[Decimal, Field(ge=0, le=200)]] = {}
    """Fees by recruiter, in place of their usual ones."""


class Exclusion(Settings):
    """Whose answers are left out of the analysis. Exclusion never withholds pay."""

    max_failed_checks: int = Field(0, ge=0)
    """Exclude those who fail more attention checks than this."""
    speeding_seconds: float = Field(1.5, ge=0)
    """Flag those whose median trial is quicker than this."""
    flags: tuple[Flag, ...] = ()
    """Flags that exclude by themselves. The others are for a person to judge."""


class Contrast(Settings):
    """A planned comparison of two conditions of one task, reported as b − a."""

    a: str
    """The reference condition."""
    b: str
    """The condition compared with it."""
    outcome: str | None = None
    """An outcome's name in `results.json`. If unset, the task's accuracy or simulability."""
    margin: float | None = Field(None, gt=0)
    """Also test for equivalence within ± this difference."""


class AnalysisPlan(Settings):
    """How the report draws its conclusions."""

    contrasts: tuple[Contrast, ...] = ()
    """The planned contrasts. With none, every pair of conditions is contrasted."""
    test: str = "crossed"
    """The test that conclusions use. The others are shown beside it."""
    unit: Unit = "two-way"
    """What the bootstrap resamples."""
    draws: int = Field(10_000, ge=100, le=1_000_000)
    """Bootstrap draws."""
    alpha: float = Field(0.05, gt=0, lt=0.5)
    """The significance level. Intervals cover 1 − alpha."""
    seed: int = Field(0, ge=0)
    """Seeds the bootstrap."""
