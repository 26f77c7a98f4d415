"""What participants are asked besides the task: the quiz, attention checks and questionnaires."""

from typing import Literal, Self

from pydantic import Field, model_validator

from protostudy.design.tasks import Name
from protostudy.errors import suggest
from protostudy.helpers.schema import Settings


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


class Question(Settings):
    """One question of the questionnaire before or after the task."""

    name: Name
    """Names the question in the export."""
    when: Literal["before", "after"] = "after"
    """Before or after the task."""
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

    @model_validator(mode="after")
    def _can_be_answered(self) -> Self:
        if (self.kind in ("choice", "scale")) != (len(self.options) >= 2):
            raise ValueError(
                "Give a choice or a scale two or more `options`, and other kinds none."
            )
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`. Swap them.")
        return self
