"""Simulated participants: how well each answers, and what they fill in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from protostudy.design.answerer import Answerer, chance
from protostudy.errors import UserError, suggest
from protostudy.trial.fields import Field
from study.definition.snapshot import Snapshot
from study.pages.build import build_page
from study.pages.steps import Step
from study.pages.trials import trial_at
from study.simulation import USUAL_ACCURACY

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
        if field.name == "answer" and step.page in ("practice", "first", "trial"):
            return self._answer(snapshot, step, field)
        if field.kind == "text":
            return "A simulated answer." if field.required or self.rng.random() < 0.1 else ""
        if field.kind == "number":
            return str(next(limit for limit in (field.min, field.max, 1) if limit is not None))
        passes = step.page == "quiz" or not self.careless
        fitting = [option.passes in (None, passes) for option in field.options]
        return str(self.rng.choice(np.flatnonzero(fitting)) + 1)

    def _answer(self, snapshot: Snapshot, step: Step, field: Field) -> str:
        task, trial = trial_at(snapshot, step)
        odds = self.crowd.intercept[str(step.condition)] + self.ability
        right = self.rng.random() < chance(odds + self.crowd.ease.get(trial.item.id, 0))
        target = task.variant.target(trial.item.truth, trial.item.prediction)
        return task.answer_format(trial.bundle).simulate(field, target, bool(right), self.rng)
