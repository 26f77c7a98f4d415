"""What participants are asked to judge: the items, the tasks and their conditions."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from protostudy.advice import ADVICE_KINDS, BUILT_IN, METHOD_KINDS
from protostudy.advice.base import Advice
from protostudy.answers import WrittenAnswer
from protostudy.answers.base import AnswerFormat
from protostudy.formats.bundle import Bundle
from protostudy.helpers.schema import Settings
from protostudy.helpers.variants import extended_by, one_of
from protostudy.tasks import TASK_KINDS
from protostudy.tasks.base import TaskKind

Name = Annotated[str, Field(pattern=r"^\w([\w +.-]{0,46}[\w+])?$")]


class Items(Settings):
    """Which of the bundle's items the study uses. Its tasks share them."""

    count: int = Field(20, ge=1, le=500)
    """Scored items for each participant, spread evenly over the strata."""
    strata: dict[str, PositiveInt] = {}
    """Instead of `count`, a count for each stratum, such as `{ TP = 8, FP = 2 }`."""
    ids: tuple[str, ...] = ()
    """Instead of a random draw, exactly these items."""
    pool: int | None = Field(None, ge=1, le=20_000)
    """Draw this many items for the study, and give each participant a sample of them."""
    tags: tuple[str, ...] = ()
    """Use only items whose tags are all in this list. Items with no tags pass."""
    min_words: int = Field(0, ge=0)
    """Use only texts with at least this many words."""
    max_words: PositiveInt | None = None
    """Use only texts with at most this many words."""

    @model_validator(mode="after")
    def _one_way_to_choose(self) -> Self:
        if self.ids and (self.strata or self.pool):
            raise ValueError("`ids` fixes the items. Remove `strata` and `pool`, or `ids`.")
        if len(set(self.ids)) < len(self.ids):
            raise ValueError("`ids` names an item twice. Remove the repeat.")
        if self.pool and self.pool < self.per_participant:
            raise ValueError(f"`pool` is too small. Make it at least {self.per_participant}.")
        return self

    @property
    def per_participant(self) -> int:
        return len(self.ids) or sum(self.strata.values()) or self.count


@extended_by(kind.keys for kind in ADVICE_KINDS.values())
class Condition(Settings):
    """What is shown beside each item. Participants never see the condition's name."""

    show: tuple[str, ...] = ()
    """The panels of advice, in order: built-in ones such as `prediction`, and the bundle's
    methods."""
    examples: str | None = None
    """A short way to show one method."""
    prediction: bool = False
    """A short way to show the model's prediction, before any `examples`."""
    instructions: str = ""
    """Markdown that is shown before this condition's trials, and only there."""

    @model_validator(mode="after")
    def _one_list_of_panels(self) -> Self:
        if self.show and (self.examples or self.prediction):
            raise ValueError("`show` lists every panel. Move `examples` and `prediction` into it.")
        if len(set(self.show)) < len(self.show):
            raise ValueError("`show` names a panel twice. Remove the repeat.")
        return self

    @property
    def panels(self) -> list[tuple[str, type[Advice] | None]]:
        """Each panel's name and, if it is built in, its kind. The rest are the bundle's methods."""
        names = self.show or ["prediction"] * self.prediction
        panels = [(name, BUILT_IN.get(name)) for name in names]
        return [*panels, (self.examples, None)] if self.examples else panels

    @property
    def methods(self) -> list[str]:
        return [name for name, kind in self.panels if kind is None]

    @property
    def gives_advice(self) -> bool:
        return bool(self.panels)

    def advice(self, bundle: Bundle) -> list[Advice]:
        return [
            (kind or METHOD_KINDS[bundle.methods[name].kind])(name, bundle, self)
            for name, kind in self.panels
        ]


class Task(Settings):
    """One kind of judgement. Each participant does exactly one task."""

    name: Name
    """Names the task in the export and the report."""
    kind: Annotated[str, one_of(TASK_KINDS)] = "decision"
    """What participants are asked to do."""
    design: Literal["between", "within"] = "between"
    """One condition for each participant, or all of them in a balanced Latin square."""
    question: str = Field(min_length=1)
    """Asked on every trial."""
    answer: WrittenAnswer | None = None
    instructions: str = ""
    """Markdown for everyone in this task, shown after the quiz."""
    conditions: dict[Name, Condition] = Field(min_length=1)
    """The conditions by name. Names are unique in a study."""
    practice: int = Field(0, ge=0, le=50)
    """Unscored trials with feedback, before the scored ones."""
    confidence: bool = False
    """Ask for a confidence rating, from 1 to 5, with each answer."""
    answer_first: bool = False
    """Ask once without the advice, then again with it."""
    break_every: PositiveInt | None = None
    """Offer a break after every so many trials."""
    rate_conditions: bool = False
    """End each condition with a rating, from 1 to 5, and a comment."""

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if problems := list(self.variant.check(self)):
            raise ValueError(" ".join(problems))
        return self

    @property
    def variant(self) -> TaskKind:
        return TASK_KINDS[self.kind]

    @property
    def blocks(self) -> int:
        """How many conditions one participant meets."""
        return len(self.conditions) if self.design == "within" else 1

    def answer_format(self, bundle: Bundle) -> AnswerFormat:
        return self.answer or self.variant.usual_answer(bundle)
