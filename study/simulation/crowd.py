"""Simulated participants: how well each answers, and what they fill in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from protostudy.design.answerer import Answerer, chance
from protostudy.errors import UserError, suggest
from protostudy.formats.bundle import UNSURE
from study.definition.snapshot import Snapshot
from study.pages.build import build_page
from study.pages.forms import Field
from study.pages.steps import Step
from study.pages.trials import right_response
from study.simulation import USUAL_ACCURACY

_UNSURE_WHEN_WRONG = 0.15
_MEDIAN_SECONDS = 12


class Crowd:
    """Who answers how well: each condition's mean accuracy is the one asked for."""

    def __init__(
        self, snapshot: Snapshot, accuracy: Mapping[str, float], careless: float, seed: int
    ) -> None:
        conditions = [name for task in snapshot.settings.tasks for name in task.conditions]
        for name in accuracy.keys() - conditions:
            cause = f"The study has no condition {name!r}."
            raise UserError(cause, place="--accuracy", remedy=suggest(name, conditions))
        self.seed, self.careless, self.answerer = seed, careless, Answerer()
        eases = self.answerer.eases(len(snapshot.strata), np.random.default_rng(seed))
        self.ease = dict(zip(snapshot.strata, eases, strict=True))
        self.intercept = {
            name: self.answerer.intercept(accuracy.get(name, USUAL_ACCURACY), eases)
            for name in conditions
        }

    def bot(self, number: int) -> "Bot":
        rng = np.random.default_rng([self.seed, number])
        ability = float(self.answerer.abilities(1, rng)[0])
        return Bot(f"{self.seed}-{number}", self, rng, ability, rng.random() < self.careless)


@dataclass
class Bot:
    worker: str
    crowd: Crowd
    rng: np.random.Generator
    ability: float
    careless: bool

    def fill_in(self, snapshot: Snapshot, step: Step) -> dict[str, str]:
        fields = build_page(snapshot, step).fields
        seconds = self.rng.lognormal(np.log(_MEDIAN_SECONDS), 0.5)
        values = {field.name: self._value(snapshot, step, field) for field in fields}
        return values | {"seconds": f"{seconds:.3f}"}

    def _value(self, snapshot: Snapshot, step: Step, field: Field) -> str:
        if field.kind == "text":
            return "A simulated answer." if field.required or self.rng.random() < 0.1 else ""
        if field.kind == "number":
            return str(next(limit for limit in (field.min, field.max, 1) if limit is not None))
        meanings = [option.meaning for option in field.options]
        if "response" in meanings[0]:
            responses = [meaning["response"] for meaning in meanings]
            response = self._response(snapshot, step, responses)
            fitting = [given == response for given in responses]
        elif step.page == "quiz":
            fitting = [all(meaning.values()) for meaning in meanings]
        else:
            fitting = [meaning.get("passed") is not self.careless for meaning in meanings]
        return str(self.rng.choice(np.flatnonzero(fitting)) + 1)

    def _response(self, snapshot: Snapshot, step: Step, responses: list[str]) -> str:
        right = right_response(snapshot, step)
        ease = self.crowd.ease.get(str(step.item), 0)
        if self.rng.random() < chance(
            self.crowd.intercept[str(step.condition)] + self.ability + ease
        ):
            return right
        if UNSURE in responses and self.rng.random() < _UNSURE_WHEN_WRONG:
            return UNSURE
        wrong = [response for response in responses if response not in (right, UNSURE)]
        return wrong[self.rng.integers(len(wrong))]
