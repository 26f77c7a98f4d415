"""A typed answer, which may start as a draft."""

import re
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pydantic

from protostudy.answers.base import AnswerFormat
from protostudy.bundle import LONGEST_DRAFT
from protostudy.helpers.text import fill
from protostudy.helpers.words import split_words
from protostudy.trial import Essential, Trial, TrialWords
from protostudy.trial.fields import Choices, Content, Field, Option

_LONGEST = LONGEST_DRAFT + 2000
_MEAN_EDITS, _EDITS_SD = 5, 3


class TextWords(TrialWords):
    check_text: Essential = "This is an attention check. Please type {{ number }} in the box."
    """The attention check of a task whose answer is typed or edited."""


def _simulated(rng: np.random.Generator) -> str:
    """They differ, or everyone would be flagged for always giving one answer."""
    return f"Simulated {rng.integers(1000)}"


@dataclass(frozen=True, kw_only=True)
class _Box(Field):
    template = "answers/text.html"
    typed = True

    draft: str
    lines: int
    longest: int
    expects: int | None = None
    """The number that an attention check asks for."""

    def read(self, sent: str, words: Any, language: str) -> Content:
        if len(sent) > self.longest:
            raise ValueError(fill(words.text_too_long, limit=self.longest))
        if self.expects is None:
            return {self.key: sent}
        return {self.key: self._times_in(sent) > self._times_in(self.draft)}

    def _times_in(self, text: str) -> int:
        """In the digits of any script, and also where it was typed against another number."""
        return re.sub(r"\d", lambda digit: str(int(digit[0])), text).count(str(self.expects))

    def chosen(self, content: Content) -> Option | None:
        if self.expects is None or self.key not in content:
            return super().chosen(content)
        return Option("", content, content[self.key])

    def simulate(self, rng: np.random.Generator, *, passes: bool) -> str:
        return f"{self.draft} {self.expects}" if passes and self.expects else _simulated(rng)


class Text(AnswerFormat):
    """A typed answer. In a `decision` task it is right if it matches one of the truth's forms,
    which are separated by `|`."""

    words = TextWords
    scorer = "accepted_forms"
    opinion_scorer = "unscored"
    free_text = True

    kind: Literal["text"]
    lines: int = pydantic.Field(2, ge=1, le=30)
    """The least height of the box."""
    max_characters: int = pydantic.Field(2000, ge=20, le=_LONGEST)
    """The longest answer or, in an `editing` task, the most that it can add to the draft."""

    def unused_words(self, choices: Choices, words: TrialWords) -> set[str]:
        return {"no_idea", "check"}

    def field(self, question: str, choices: Choices, trial: Trial) -> Field:
        return _Box(
            "answer",
            question,
            key="response",
            # After advice, people go on from their own edit.
            draft=choices.draft and (trial.first_answer or choices.draft),
            lines=max(
                self.lines, min(len(choices.draft) // 60 + choices.draft.count("\n") + 2, 20)
            ),
            longest=min(self.max_characters + len(choices.draft), _LONGEST),
        )

    def describe(self) -> str:
        return "as text in a box"

    def attention_check(self, field: Field, asked: int, trial: Trial[TextWords]) -> Field:
        assert isinstance(field, _Box)
        number = 21 + asked
        question = fill(trial.words.check_text, number=number)
        return replace(field, question=question, key="passed", expects=number)

    def simulate(self, field: Field, target: str, right: bool, rng: np.random.Generator) -> str:
        return target.strip("| ").partition("|")[0] if right else _simulated(rng)

    def follow(
        self, field: Field, own: str, advised: str, weight: float, rng: np.random.Generator
    ) -> str:
        return advised if rng.random() < weight else own

    def simulate_opinion(
        self, field: Field, effect: float, lean: float, rng: np.random.Generator
    ) -> str:
        """`effect` adds to the number of words that are changed in a draft."""
        assert isinstance(field, _Box)
        if not field.draft:
            return _simulated(rng)
        edits = max(round(_MEAN_EDITS + effect + lean * _EDITS_SD), 0)
        edited = " ".join([*["simulated"] * edits, *split_words(field.draft)[edits:]])
        return edited[: field.longest] if edits else field.draft
