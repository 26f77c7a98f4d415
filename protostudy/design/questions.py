"""What participants are asked besides the task: the quiz, checks, questions and scales."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import Literal, Self

from pydantic import Field, model_validator

from protostudy.errors import suggest
from protostudy.helpers.schema import Name, Settings
from protostudy.trial import fields
from protostudy.trial.number_field import NumberField


class QuizQuestion(Settings):
    """A comprehension question, asked with the instructions at hand."""

    question: str
    """The question."""
    options: tuple[str, ...] = Field(min_length=2)
    """The answers to choose from, in the order shown."""
    answer: str
    """The right option, word for word."""

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        if self.answer not in self.options:
            raise ValueError(
                f"The answer {self.answer!r} is not an option. {suggest(self.answer, self.options)}"
            )
        return self


class Check(Settings):
    """An attention check, placed at random among the trials."""

    kind: Literal["instruction", "nonsense"] = "instruction"
    """A trial whose question names the option to pick, or a statement that nobody can affirm."""
    statement: str | None = None
    """For `nonsense`: the statement. Either degree of disagreement passes."""

    @model_validator(mode="after")
    def _nonsense_has_a_statement(self) -> Self:
        if (self.kind == "nonsense") != bool(self.statement):
            raise ValueError(
                '`statement` and `kind = "nonsense"` go together. Set both or neither.'
            )
        return self


class TrialQuestion(Settings):
    """A further question, asked with every final answer."""

    name: Name
    """Names the question in the export."""
    kind: Literal["choice", "scale", "number", "text"]
    """A `scale` is a row of options that is exported as 1, 2, 3 and so on."""
    question: str
    """The question."""
    options: tuple[str, ...] = ()
    """For `choice` and `scale`: the answers to choose from."""
    min: float | None = None
    """For `number`: the least value."""
    max: float | None = None
    """For `number`: the greatest value."""
    required: bool = True
    """Whether it must be answered."""
    when: Literal["before", "after"] = "after"
    """Whether it stands before the main answer on the page, or after it."""

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if (self.kind in ("choice", "scale")) != (len(self.options) >= 2):
            raise ValueError(
                "Give a choice or a scale two or more `options`, and other kinds none."
            )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them.")
        return self

    @property
    def column(self) -> str:
        """What a trial's answer is stored and exported as."""
        return f"question:{self.name}"

    @property
    def free_text(self) -> bool:
        return self.kind == "text"

    @property
    def values(self) -> tuple[str | int, ...]:
        """What is stored of each option, in the order shown."""
        return tuple(range(1, len(self.options) + 1)) if self.kind == "scale" else self.options

    def field(self, name: str, key: str) -> fields.Field:
        """The form's field of this name, whose answer is stored under `key`."""
        return replace(self._field(name, key), above=self.when == "before")

    def _field(self, name: str, key: str) -> fields.Field:
        question, required = self.question, self.required
        match self.kind:
            case "choice":
                options = [fields.Option(text, {key: text}) for text in self.options]
                return fields.ChoiceField(name, question, options, required=required)
            case "scale":
                options = fields.numbered(key, self.options)
                return fields.ScaleField(name, question, options, required=required)
            case "number":
                return NumberField(name, question, (), key, required, self.min, self.max)
            case "text":
                return fields.TextField(name, question, (), key, required)


class Question(TrialQuestion):
    """One question of the questionnaire before or after the task."""

    when: Literal["before", "after"] = "after"
    """Before or after the task."""

    def field(self, name: str, key: str) -> fields.Field:
        return self._field(name, key)


class Scale(Settings):
    """Statements that share their options, on a page of their own. The score is their mean."""

    name: Name
    """Names the scale in the export."""
    when: Literal["before", "after", "condition"] = "after"
    """Before the task, after it, or after each condition."""
    question: str = ""
    """Stands above the statements."""
    options: tuple[str, ...] = Field(min_length=2, max_length=11)
    """2 to 11 answers, which score 1, 2, 3 and so on."""
    statements: tuple[str, ...] = Field(min_length=1, max_length=40)
    """Up to 40, in the order shown."""
    reversed: tuple[int, ...] = ()
    """The numbers, from 1, of the statements that score the other way round."""

    @model_validator(mode="after")
    def _reverses_its_own(self) -> Self:
        last = len(self.statements)
        if strays := [number for number in self.reversed if not 1 <= number <= last]:
            raise ValueError(f"`reversed` has {strays[0]}. Number the statements from 1 to {last}.")
        return self

    @property
    def keys(self) -> list[str]:
        """What each statement's answer is stored and exported as."""
        return [f"{self.name}[{number}]" for number in range(1, len(self.statements) + 1)]

    def points(self, statement: int, option: int) -> int:
        """Both count from 1. Reversing twice gives the option back."""
        return len(self.options) + 1 - option if statement in self.reversed else option

    def score(self, answers: Mapping[str, int]) -> float:
        return fmean(self.points(n, answers[key]) for n, key in enumerate(self.keys, start=1))
