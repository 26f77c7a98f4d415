"""A preference for one of two sides, with or without a tie, and perhaps by degrees."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Literal

import numpy as np
import pydantic

from protostudy.answers.base import AnswerFormat
from protostudy.bundle import TIE
from protostudy.helpers.text import fill
from protostudy.trial import Essential, Trial, TrialWords
from protostudy.trial.fields import Choices, Field, Option, ScaleField

# In standard deviations of a simulated person's lean.
_TIED, _DEGREE = 0.25, 0.6


class PreferenceWords(TrialWords):
    tie: str = "About the same"
    """In a comparison, the option that prefers neither side."""
    clearly: Essential = "Clearly {{ side }}"
    """The two ends of a graded comparison."""
    slightly: Essential = "Slightly {{ side }}"
    """The weakest preferences of a graded comparison."""


class Preference(AnswerFormat):
    """The answer of a `comparison` task. Its point is exported as `rating`."""

    words = PreferenceWords
    scorer = None

    kind: Literal["preference"]
    count: int = pydantic.Field(3, ge=2, le=7, alias="points")
    """2 forces a choice, 3 adds a tie, and 4 to 7 grade it. An odd number has a tie."""

    model_config = pydantic.ConfigDict(serialize_by_alias=True)

    def unused_words(self, choices: Choices, words: TrialWords) -> set[str]:
        ungraded = {"clearly", "slightly"} if self.count < 4 else set()
        return {"no_idea"} | ungraded | (set() if self.count % 2 else {"tie"})

    def field(self, question: str, choices: Choices, trial: Trial[PreferenceWords]) -> Field:
        words, plain = trial.words, "{{ side }}"
        degrees = {1: [plain], 2: [words.clearly, words.slightly]}.get(
            self.count // 2, [words.clearly, plain, words.slightly]
        )
        left, right = (
            [(fill(degree, side=side), method) for degree in degrees]
            for method, side in choices.texts.items()
        )
        points = [*left, *[(words.tie, TIE)] * (self.count % 2), *reversed(right)]
        options = [
            Option(text, {"rating": rating, "response": response})
            for rating, (text, response) in enumerate(points, start=1)
        ]
        return ScaleField("answer", question, options)

    def describe(self) -> str:
        how = f"on a scale of {self.count} points" if self.count > 3 else "as a choice"
        return f"{how} between the two sides, {'with a' if self.count % 2 else 'with no'} tie"

    def columns(self, responses: Sequence[str]) -> dict[str, str]:
        return {"rating": f"1 is most for the left, and {self.count} is most for the right."}

    def simulate_opinion(
        self, field: Field, effect: float, lean: float, rng: np.random.Generator
    ) -> str:
        """`effect` adds to the left side's win rate."""
        felt = lean + NormalDist().inv_cdf(min(max(0.5 + effect, 1e-9), 1 - 1e-9))
        half, strength = self.count // 2, abs(felt) - _TIED * (self.count % 2)
        if strength < 0:
            return str(half + 1)
        from_end = max(half - 1 - int(strength / _DEGREE), 0)
        return str(1 + from_end if felt > 0 else self.count - from_end)
