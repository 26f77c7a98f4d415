"""A choice among the responses."""

from collections.abc import Sequence
from typing import Literal

import pydantic

from protostudy.answers.base import AnswerFormat
from protostudy.bundle import MOST_OPTIONS, UNSURE
from protostudy.helpers.text import listed
from protostudy.trial import Trial, TrialWords
from protostudy.trial.fields import ChoiceField, Choices, Field, Option


class Choice(AnswerFormat):
    """One option for each response."""

    opinion_scorer = "shares"

    kind: Literal["choice"]
    options: tuple[str, ...] = pydantic.Field((), max_length=MOST_OPTIONS)
    """In an `opinion` task, the answers to choose from. If unset, each item's `options`."""
    unsure: bool = True
    """Also offer "no idea". Without it, the choice is forced."""

    @pydantic.field_validator("options")
    @classmethod
    def _can_be_told_apart(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        if len({*options, UNSURE, ""}) < len(options) + 2:
            raise ValueError(f"An option is empty, repeated or {UNSURE!r}. Reword it.")
        return options

    def responses(self, of_kind: Sequence[str]) -> Sequence[str]:
        return self.options or of_kind

    def refusal(self, responses: Sequence[str]) -> str | None:
        if len(self.responses(responses)) < 2:
            return "A choice needs two or more `options`, here or in a column of the items."
        return None

    @property
    def offers_unsure(self) -> bool:
        return self.unsure

    def field(self, question: str, choices: Choices, trial: Trial[TrialWords]) -> Field:
        offered = {option: option for option in self.options} or choices.texts
        texts = {**offered, **({UNSURE: trial.words.no_idea} if self.unsure else {})}
        options = [Option(text, {"response": response}) for response, text in texts.items()]
        return ChoiceField("answer", question, options)

    def describe(self) -> str:
        how = "as a choice that includes “no idea”" if self.unsure else "as a forced choice"
        named = [f"“{option}”" for option in self.options]
        return f"{how}, among {listed(named)}" if named else how
