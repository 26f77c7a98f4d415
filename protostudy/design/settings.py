"""The types of `study.toml`, less the tables that only the server reads."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from protostudy.advice import ADVICE_KINDS, BUILT_IN
from protostudy.advice.base import Advice
from protostudy.design.analysis import AnalysisPlan
from protostudy.design.conditions import Condition
from protostudy.design.items import Items
from protostudy.design.phases import new_items
from protostudy.design.questions import Check, Question, QuizQuestion, Scale
from protostudy.design.rules import Exclusion, Pay
from protostudy.design.tasks import Task
from protostudy.endpoints.settings import Endpoint
from protostudy.folders import StudyFolder
from protostudy.helpers.money import Money, WrittenMoney
from protostudy.helpers.parsing import read_toml
from protostudy.helpers.schema import Name, PositiveCount, Settings, named_twice, validate
from protostudy.helpers.variants import extended_by
from protostudy.trial.declared import CallsModel, Declared
from protostudy.trial.widgets import Widget, WidgetName

SERVER_KEYS = {"recruiters", "limits", "bar_participants_of", "language", "words"}
_TEN_IS_FAIR = ("USD", "GBP", "EUR")


@extended_by(kind.design_keys for kind in ADVICE_KINDS.values())
class Design(Settings):
    """A study's design."""

    format: int = 2
    """The version of this file's format."""
    title: str = Field(min_length=1)
    """The study's title, which participants and the report show."""
    per_condition: PositiveCount
    """The number of usable completions that each condition needs."""
    minutes: float = Field(ge=0.001, le=600)
    """How long the study is expected to take. A participant loses their place after three times as
    long with no answer, or after five minutes at most if they have only consented."""
    reward: WrittenMoney
    """Paid to everyone who finishes, such as `"2.50 USD"`."""
    seed: int = Field(0, ge=0)
    """Seeds the draw of the study's items."""
    positive: str | None = None
    """Which of two labels is the positive one: the P of the strata TP and FP, and the top of the
    five-point scale. If unset, the bundle's."""
    quiz_tries: int = Field(2, ge=1, le=10)
    """How many tries at the quiz a participant has before they are screened out."""
    tasks: tuple[Task, ...] = Field(min_length=1, max_length=100)
    items: Items = Field(Items(), validate_default=True)
    quiz: tuple[QuizQuestion, ...] = ()
    checks: tuple[Check, ...] = Field((), max_length=500)
    questions: tuple[Question, ...] = ()
    scales: tuple[Scale, ...] = ()
    widgets: dict[WidgetName, Widget] = Field({}, max_length=20)
    endpoints: dict[Name, Endpoint] = Field({}, max_length=100)
    pay: Pay = Pay()
    exclusion: Exclusion = Exclusion()
    analysis: AnalysisPlan = AnalysisPlan()

    @field_validator("items", mode="before")
    @classmethod
    def _counted_by_phases(cls, items: Any, info: ValidationInfo) -> Any:
        counts = [_scored_in_phases(task) for task in info.data.get("tasks", ()) if task.phases]
        written = items.model_dump(exclude_unset=True) if isinstance(items, Items) else items
        return {"count": counts[0]} | written if counts and isinstance(written, dict) else items

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        declared = {name: (kind, table) for name, kind, table in self.declarations()}
        for task in self.tasks:
            if task.answer:
                task.answer.use_widgets(self.widgets)
            for condition in task.conditions.values():
                condition.use_declared(declared)
        if problems := list(self._disagreements()):
            raise ValueError(" ".join(problems))
        return self

    def _disagreements(self) -> Iterator[str]:
        """What is wrong between tables that are each valid."""
        yield from named_twice("task", (task.name for task in self.tasks))
        yield from named_twice("condition", (c for task in self.tasks for c in task.conditions))
        yield from named_twice("question", (question.name for question in self.questions))
        yield from named_twice("scale", (scale.name for scale in self.scales))
        yield from self.analysis.problems(self.tasks)
        yield from named_twice("panel", (name for name, _, _ in self.declarations()))
        for name, kind, table in self.declarations():
            if name in BUILT_IN:
                yield f"{kind.table}.{name}: A built-in panel has this name. Rename this one."
            yield from (f"{kind.table}.{name}{fault}" for fault in table.bound_to(self.endpoints))
        for location, value in self.sums():
            if isinstance(value, Money) and value.currency != self.reward.currency:
                yield f"{location}: The currency is not the reward's. Use {self.reward.currency}."
        for number, task in enumerate(self.tasks, start=1):
            yield from (f"tasks[{number}]{problem}" for problem in self._against(task))

    def sums(self) -> Iterator[tuple[str, object]]:
        """The location and value of each key that can hold a sum of money."""
        yield from ((f"pay.{key}", value) for key, value in self.pay)
        for name, endpoint in self.endpoints.items():
            for key, rate in (endpoint.price.rates if endpoint.price else {}).items():
                yield f"endpoints.{name}.price.{key}", rate
        for number, task in enumerate(self.tasks, start=1):
            for name, own in task.conditions.items():
                yield f"tasks[{number}].conditions.{name}.bonus_per_correct", own.bonus_per_correct

    def _against(self, task: Task) -> Iterator[str]:
        """Where a task conflicts with other tables. Each message continues `tasks[N]`."""
        chosen = self.items.model_fields_set & {"count", "ids", "strata"}
        own = _scored_in_phases(task)
        if task.phases and chosen and own != self.items.per_participant:
            yield (
                f".phases: They ask about {own} items, and the study draws "
                f"{self.items.per_participant}. Remove `items.count`, or make the two agree."
            )
        for scale in self.scales:
            if scale.when == "condition" and task.order == "interleaved":
                yield (
                    f".order: Interleaved conditions have no end at which to ask {scale.name!r}. "
                    'Give that scale `when = "after"`.'
                )
        if task.scorer.no_bonus and any(self.bonus_rate(name).amount for name in task.conditions):
            yield f": {task.scorer.no_bonus} Remove `bonus_per_correct`."
        if task.answer:
            shown = {panel for condition in task.conditions.values() for panel in condition.show}
            yield from (f".answer.{conflict}" for conflict in task.answer.conflicts(shown))

    def declarations(self) -> Iterator[tuple[str, type[Advice], Declared]]:
        """The name, kind and table of each panel that has a table of its own."""
        for kind in ADVICE_KINDS.values():
            for name, table in (getattr(self, kind.table) if kind.table else {}).items():
                yield name, kind, table

    @property
    def declared(self) -> dict[str, Declared]:
        return {name: table for name, _, table in self.declarations()}

    @property
    def live(self) -> dict[str, CallsModel]:
        """The tables of the panels that some condition shows, and that query a live model."""
        shown = (each for own in self.conditions.values() for each in own.declared.items())
        return {name: table for name, table in shown if isinstance(table, CallsModel)}

    @property
    def conditions(self) -> dict[str, Condition]:
        return {name: own for task in self.tasks for name, own in task.conditions.items()}

    @property
    def methods(self) -> set[str]:
        """The bundle's methods that some condition shows."""
        return {method for task in self.tasks for method in task.methods}

    @property
    def only_model(self) -> str | None:
        """The further model that every condition uses, if one is. Strata then follow it."""
        models = {condition.model for condition in self.conditions.values()}
        return models.pop() if len(models) == 1 else None

    @property
    def most_trials(self) -> int:
        return max(task.trials(self.items.per_participant) for task in self.tasks)

    def task_of(self, condition: str) -> Task:
        return next(task for task in self.tasks if condition in task.conditions)

    def scale(self, name: str) -> Scale:
        return next(scale for scale in self.scales if scale.name == name)

    def bonus_rate(self, condition: str) -> Money:
        own = self.conditions[condition].bonus_per_correct
        return own or self.pay.bonus_per_correct or self.reward * 0

    def bonus(self, correct: Mapping[str, int]) -> Money:
        """The bonus for `correct`, which counts the right answers under each condition."""
        amount = sum((self.bonus_rate(name).amount * n for name, n in correct.items()), Decimal(0))
        return Money(amount, self.reward.currency).rounded()

    @property
    def most_bonus(self) -> Money:
        """The largest bonus that one participant can earn."""
        bonuses = [
            self.bonus({name: task.trials(self.items.per_participant)})
            for task in self.tasks
            for name in task.conditions
        ]
        return max(bonuses, key=lambda bonus: bonus.amount)

    @property
    def most_pay(self) -> Money:
        """The most that one participant can earn."""
        finishing = self.reward + self.most_bonus
        return max(finishing, self.pay.screen_out or finishing, key=lambda pay: pay.amount)

    @property
    def target_hourly(self) -> Money | None:
        usual = Money(Decimal(10), self.reward.currency)
        return self.pay.target_hourly or (usual if usual.currency in _TEN_IS_FAIR else None)


def _scored_in_phases(task: Task) -> int:
    return sum(new_items(task.phases, scored=True).values())


def read_design(folder: StudyFolder) -> Design:
    data = read_toml(folder.study_file)
    shared = {key: value for key, value in data.items() if key not in SERVER_KEYS}
    return validate(shared, Design, folder.study_file)
