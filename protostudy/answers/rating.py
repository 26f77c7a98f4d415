"""A point on a scale, where no point is the right one."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pydantic

from protostudy.answers.base import AnswerFormat, simulated_point
from protostudy.trial import Trial
from protostudy.trial.fields import Choices, Field, ScaleField, numbered


class Rating(AnswerFormat):
    """A scale for an `opinion` task. Its points count from 1."""

    scorer = None
    opinion_scorer = "rating"

    kind: Literal["rating"]
    options: tuple[str, ...] = pydantic.Field(tuple("12345"), min_length=2, max_length=11)
    """Each point's text, from the lowest: 2 to 11 of them."""

    def field(self, question: str, choices: Choices, trial: Trial) -> Field:
        return ScaleField("answer", question, numbered("response", self.options))

    def describe(self) -> str:
        return f"on a scale of {len(self.options)} points"

    def columns(self, responses: Sequence[str]) -> dict[str, str]:
        first, *_, last = self.options
        return {"rating": f"1 is “{first}”, and {len(self.options)} is “{last}”."}

    def simulate_opinion(
        self, field: Field, effect: float, lean: float, rng: np.random.Generator
    ) -> str:
        return simulated_point(len(self.options), effect, lean)
