"""The types of `study.toml`, less the tables that only the server reads."""

from collections import Counter
from decimal import Decimal
from typing import Self

from pydantic import Field, model_validator

from protostudy.design.questions import Check, Question, QuizQuestion
from protostudy.design.rules import AnalysisPlan, Contrast, Exclusion, Flag, Pay
from protostudy.design.tasks import Condition, Items, Task
from protostudy.errors import suggest
from protostudy.folders import StudyFolder
from protostudy.helpers.money import Money, WrittenMoney
from protostudy.helpers.schema import Settings, read_toml, validate

__all__ = [
    "AnalysisPlan",
    "Check",
    "Condition",
    "Contrast",
    "Design",
    "Exclusion",
    "Flag",
    "Items",
    "Pay",
    "Question",
    "QuizQuestion",
    "Task",
    "read_design",
]

SERVER_KEYS = {"recruiters", "limits", "bar_participants_of", "language", "words"}


class Design(Settings):
    """A study's design."""

    format: int = 2
    """The version of this file's format."""
    title: str = Field(min_length=1)
    """Shown to participants and in the report."""
    per_condition: int = Field(ge=1)
    """Usable completions wanted for each condition."""
    minutes: float = Field(gt=0, le=600)
    """The expected length. A place lapses after three times as long with no answer."""
    reward: WrittenMoney
    """Paid to everyone who finishes, such as `"2.50 USD"`."""
    seed: int = Field(0, ge=0)
    """Seeds the draw of the study's items."""
    positive: str | None = None
    """Of two labels, the one that "yes" means. If unset, the bundle's; with none there either,
    the scale names both labels."""
    quiz_tries: int = Field(2, ge=1, le=10)
    """Tries at the quiz before a participant is screened out."""
    items: Items = Items()
    tasks: tuple[Task, ...] = Field(min_length=1)
    quiz: tuple[QuizQuestion, ...] = ()
    checks: tuple[Check, ...] = ()
    questions: tuple[Question, ...] = ()
    pay: Pay = Pay()
    exclusion: Exclusion = Exclusion()
    analysis: AnalysisPlan = AnalysisPlan()

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        if problems := self.disagreements():
            raise ValueError(" ".join(problems))
        return self

    def disagreements(self) -> list[str]:
        """What is wrong between tables that are each valid."""
        names = {
            "task": [task.name for task in self.tasks],
            "condition": [name for task in self.tasks for name in task.conditions],
            "question": [question.name for question in self.questions],
        }
        problems = [
            f"Two {what}s are named {name!r}. Rename one."
            for what, listed in names.items()
            for name, times in Counter(listed).items()
            if times > 1
        ]
        for number, contrast in enumerate(self.analysis.contrasts, start=1):
            place = f"analysis.contrasts[{number}]"
            if unknown := {contrast.a, contrast.b} - set(names["condition"]):
                name = min(unknown)
                problems += [
                    f"{place}: No condition is {name!r}. {suggest(name, names['condition'])}"
                ]
            elif contrast.a == contrast.b or contrast.b not in self.task_of(contrast.a).conditions:
                problems += [f"{place}: These cannot be compared. Name two conditions of one task."]
        problems += [
            f"pay.{key}: The currency is not the reward's. Use {self.reward.currency}."
            for key, value in self.pay
            if isinstance(value, Money) and value.currency != self.reward.currency
        ]
        return problems

    @property
    def methods(self) -> set[str]:
        """The bundle's methods that some condition shows."""
        return {m for task in self.tasks for c in task.conditions.values() for m in c.methods}

    def task_of(self, condition: str) -> Task:
        return next(task for task in self.tasks if condition in task.conditions)

    def bonus(self, correct: int) -> Money:
        return (self.pay.bonus_per_correct or self.reward * 0) * correct

    @property
    def most_pay(self) -> Money:
        """The most that one participant can earn."""
        finishing = self.reward + self.bonus(self.items.per_participant)
        return max(finishing, self.pay.screen_out or finishing, key=lambda pay: pay.amount)

    @property
    def target_hourly(self) -> Money:
        return self.pay.target_hourly or Money(Decimal(10), self.reward.currency)


def read_design(folder: StudyFolder) -> Design:
    data = read_toml(folder.study_file)
    shared = {key: value for key, value in data.items() if key not in SERVER_KEYS}
    return validate(shared, Design, folder.study_file)
