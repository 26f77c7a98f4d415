"""The most that a study's participants can cost."""

from dataclasses import dataclass
from decimal import Decimal

from protostudy.helpers.money import Money
from study.definition.settings import StudyFile


@dataclass(frozen=True)
class Costs:
    settings: StudyFile
    most_for_tokens: Decimal
    """Of one participant's calls to live models."""

    @property
    def tokens(self) -> Money:
        return Money(self.most_for_tokens, self.settings.reward.currency)

    def of(self, people: int, recruiter: str | None = None) -> Money:
        """With the fee of `recruiter`, or of the expected one."""
        settings = self.settings
        via = recruiter or settings.expected_recruiter
        return settings.with_fee(settings.most_pay * people, via) + self.tokens * people

    @property
    def budget(self) -> Money:
        """The most that the study can cost."""
        settings = self.settings
        people = settings.places + settings.replacements + settings.limits.pilot_places
        return settings.limits.cost or self.of(people).rounded_up()
