"""What participants are asked to judge: the items, the tasks and their conditions."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from protostudy.helpers.schema import Settings

Name = Annotated[str, Field(pattern=r"^\w([\w +.-]{0,46}[\w+])?$")]
Kind = Literal["decision", "simulation", "grouping"]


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


class Condition(Settings):
    """What is shown beside each item. Participants never see the condition's name."""

    examples: str | None = None
    """The method in the bundle whose examples are shown."""
    labels: bool = True
    """Show each example's label."""
    prediction: bool = False
    """Show the model's prediction."""
    instructions: str = ""
    """Markdown that is shown before this condition's trials, and only there."""

    @property
    def gives_advice(self) -> bool:
        return self.prediction or self.examples is not None


class Task(Settings):
    """One kind of judgement. Each participant does exactly one task."""

    name: Name
    """Names the task in the export and the report."""
    kind: Kind = "decision"
    """Judge the item (`decision`), foretell the model (`simulation`) or pick a group."""
    design: Literal["between", "within"] = "between"
    """One condition for each participant, or all of them in a balanced Latin square."""
    question: str = Field(min_length=1)
    """Asked on every trial."""
    instructions: str = ""
    """Markdown for everyone in this task, shown after the quiz."""
    conditions: dict[Name, Condition] = Field(min_length=1)
    """The conditions by name. Names are unique in a study."""
    practice: int = Field(0, ge=0, le=50)
    """Unscored trials with feedback, before the scored ones."""
    confidence: bool = False
    """Ask for a confidence rating, from 1 to 5, with each answer."""
    answer_first: bool = False
    """Ask once without the examples and prediction, then again with them."""
    break_every: PositiveInt | None = None
    """Offer a break after every so many trials."""
    rate_conditions: bool = False
    """End each condition with a rating, from 1 to 5, and a comment."""

    @model_validator(mode="after")
    def _conditions_suit_the_kind(self) -> Self:
        for name, condition in self.conditions.items():
            if self.kind != "decision" and condition.prediction:
                raise ValueError(
                    f"Condition {name!r} shows the prediction, which only a decision task can. "
                    "Remove `prediction`."
                )
            if self.kind == "grouping" and condition.examples is None:
                raise ValueError(f"Condition {name!r} has no groups to show. Set its `examples`.")
        if self.kind == "grouping" and self.answer_first:
            raise ValueError("Nobody can pick a group before seeing it. Remove `answer_first`.")
        return self
