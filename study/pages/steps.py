"""One page of one participant, as their plan stores it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from protostudy.helpers.schema import Immutable

PageKind = Literal[
    "instructions",
    "quiz",
    "before",
    "briefing",
    "phase",
    "lesson",
    "practice",
    "feedback",
    "first",
    "trial",
    "check",
    "statement",
    "pause",
    "rating",
    "after",
    "debrief",
]
Timing = Literal["at_once", "on_demand", "after_wait", "never"]


class Step(Immutable):
    """All that is particular to one page of one participant."""

    page: PageKind
    condition: str | None = None
    item: str | None = None
    groups: tuple[str, ...] = ()
    """The trial's candidates, if it has any, in the order shown."""
    draw: int = 0
    """Which of a group's draws of examples is shown, counting round."""
    number: int = 0
    total: int = 0
    """The page's place among its kind, as in "question 3 of 22"."""
    check: int = 0
    """Which of the design's attention checks this is, from 1."""
    asked: int = 0
    """Which option an attention check asks for, counting round."""
    phase: str = ""
    """Empty in practice, and in a task without phases."""
    reveal: Timing = "at_once"
    """When this page shows the advice."""
    scale: str | None = None
    """The scale that a page of questions has, in place of the others for that moment."""

    @property
    def practises(self) -> bool:
        return self.page in ("practice", "feedback") and not self.phase

    @property
    def holds_advice(self) -> bool:
        return self.reveal in ("on_demand", "after_wait")

    @property
    def awaits(self) -> Timing | None:
        """What brings out this page's advice, if it is held. Feedback only repeats its trial."""
        return self.reveal if self.holds_advice and self.page != "feedback" else None

    def revealed(self) -> "Step":
        """The step once any advice that it holds back has appeared."""
        return self.replace(reveal="at_once") if self.holds_advice else self

    def foreseeable_from(self, current: "Step") -> "Step | None":
        """As much of this step as could not help with the one before it, for fetching ahead."""
        if self.item in (None, current.item):
            return None
        advised = current.page != "first" and current.reveal == "at_once"
        alike = advised and (self.condition, self.phase) == (current.condition, current.phase)
        return self.replace(number=0, reveal=self.reveal if alike else "never")

    def stored(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def replace(self, **changes: object) -> "Step":
        return self.model_copy(update=changes)


def share_done(plan: Sequence[Mapping[str, Any]], position: int) -> float:
    """Of a stored plan's questions and items to learn from, the share before `position`."""
    counts = [step["page"] in ("lesson", "trial", "check", "statement") for step in plan]
    return sum(counts[:position]) / sum(counts)
