"""Power and cost at each size of a study. These types are `power.json`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import combinations
from random import Random

import numpy as np
from scipy.special import expit

from analysis.contrasts import holm_adjusted
from analysis.inference import find_test
from analysis.layout import Floats, Layout
from analysis.power.simulation import (
    Population,
    batches,
    by_condition,
    right_answers,
    trial_table,
)
from analysis.results import Number
from protostudy.design import Design, Task
from protostudy.design.plans import Arm, arms
from protostudy.helpers.money import Money, WrittenMoney
from protostudy.helpers.schema import Record

Strata = Mapping[str, tuple[int, int]]
"""For each stratum, how many items the study has, and how many a participant gets."""


class ContrastPower(Record):
    a: str
    b: str
    difference: Number
    power: Number


class Size(Record):
    per_condition: int
    items: int
    participants: int
    """Usable completions in the whole study."""
    cost: WrittenMoney
    tasks: dict[str, tuple[ContrastPower, ...]]
    """The contrasts that are assumed to have a difference, the smallest first."""


class Ceiling(Record):
    """The power with endless participants, which only the items then limit."""

    items: int
    tasks: dict[str, tuple[ContrastPower, ...]]


class Forecast(Record):
    format: int = 1
    title: str
    test: str
    alpha: float
    runs: int
    seed: int
    population: Population
    accuracies: dict[str, Number]
    fee_rate: Number
    sizes: tuple[Size, ...]
    ceilings: tuple[Ceiling, ...]


def family(design: Design, task: Task) -> list[tuple[str, str]]:
    """The contrasts in the task's main outcome that the report will correct together."""
    planned = [
        (contrast.a, contrast.b)
        for contrast in dict.fromkeys(design.analysis.contrasts)
        if contrast.a in task.conditions and contrast.outcome in (None, task.variant.main_outcome)
    ]
    return planned or list(combinations(task.conditions, 2))


def resized(strata: Strata, items: int) -> Strata:
    """The same strata in the same proportions, with `items` for each participant."""
    turns = sorted(
        ((turn + 0.5) / count, place, name)
        for place, (name, (_, count)) in enumerate(strata.items())
        for turn in range(items)
    )
    picked = [name for _, _, name in turns[:items]]
    return {
        name: (size * picked.count(name) // count, picked.count(name))
        for name, (size, count) in strata.items()
        if name in picked
    }


@dataclass(frozen=True)
class Scenario:
    design: Design
    strata: Strata
    population: Population
    accuracies: Mapping[str, float]
    fee_rate: Decimal
    runs: int
    seed: int

    def forecast(
        self, people: Sequence[int], items: Sequence[int], advance: Callable[[int], object]
    ) -> Forecast:
        """`advance` is told how many answers each step simulated, out of `self.answers`."""
        sizes = []
        for count in items:
            for per_condition in people:
                filled = self._arms(per_condition)
                sizes.append(
                    Size(
                        per_condition=per_condition,
                        items=count,
                        participants=sum(arm.wanted for arm in filled),
                        cost=self.cost(filled, count),
                        tasks=self._power(filled, resized(self.strata, count), self.population),
                    )
                )
                advance(self.answers([per_condition], [count]))
        return Forecast(
            title=self.design.title,
            test=self.design.analysis.test,
            alpha=self.design.analysis.alpha,
            runs=self.runs,
            seed=self.seed,
            population=self.population,
            accuracies=dict(self.accuracies),
            fee_rate=float(self.fee_rate),
            sizes=tuple(sizes),
            ceilings=tuple(map(self._ceiling, items)),
        )

    def answers(self, people: Sequence[int], items: Sequence[int]) -> int:
        return sum(arm.wanted for n in people for arm in self._arms(n)) * sum(items) * self.runs

    def cost(self, filled: Sequence[Arm], items: int) -> Money:
        """The reward grows in step with the items, which keeps the hourly wage."""
        design, usual = self.design, self.design.items.per_participant
        reward = design.reward * (Decimal(items) / usual)
        total = reward.amount * sum(arm.wanted for arm in filled)
        for arm in filled:
            trials = Decimal(arm.wanted * items * arm.task.trials(usual)) / usual
            for name in arm.conditions:
                right = trials * Decimal(str(self.accuracies[name])) / len(arm.conditions)
                total += design.bonus_rate(name).amount * right
        return Money(total, reward.currency) * (1 + self.fee_rate)

    def assumed(self, task: Task) -> list[tuple[str, str]]:
        """The contrasts that the assumed accuracies make real, the hardest to find first."""
        gaps = {
            (a, b): self.accuracies[b] - self.accuracies[a] for a, b in family(self.design, task)
        }
        return sorted((pair for pair in gaps if gaps[pair]), key=lambda p: round(abs(gaps[p]), 9))

    def _arms(self, per_condition: int) -> list[Arm]:
        return arms(self.design.model_copy(update={"per_condition": per_condition}))

    def _ceiling(self, items: int) -> Ceiling:
        # In the limit every item meets every condition, and shows its exact rate there. Two
        # participants who each answer with those rates stand in for all the others.
        pool = {name: (size, size) for name, (size, _) in resized(self.strata, items).items()}
        plain = {"design": "between", "order": "blocked", "phases": ()}
        tasks = [task.model_copy(update=plain) for task in self.design.tasks]
        pairs = [Arm(name, task, (name,), 2) for task in tasks for name in task.conditions]
        population = self.population.averaged_over_people()
        return Ceiling(items=items, tasks=self._power(pairs, pool, population, exact=True))

    def _power(
        self, filled: Sequence[Arm], strata: Strata, population: Population, *, exact: bool = False
    ) -> dict[str, tuple[ContrastPower, ...]]:
        powers = {}
        for task in filter(self.assumed, self.design.tasks):
            own = [arm for arm in filled if arm.task.name == task.name]
            pairs = family(self.design, task)
            runs = np.hstack(list(self._p_values(own, strata, pairs, population, exact)))
            found = np.array([holm_adjusted(run) for run in runs.T]) < self.design.analysis.alpha
            powers[task.name] = tuple(
                ContrastPower(
                    a=a,
                    b=b,
                    difference=self.accuracies[b] - self.accuracies[a],
                    power=found[:, pairs.index((a, b))].mean(),
                )
                for a, b in self.assumed(task)
            )
        return powers

    def _p_values(
        self,
        filled: Sequence[Arm],
        strata: Strata,
        pairs: Sequence[tuple[str, str]],
        population: Population,
        exact: bool,
    ) -> Iterator[Floats]:
        rng, plan = np.random.default_rng(self.seed), self.design.analysis
        trials = trial_table(filled, strata, Random(self.seed))
        layout = Layout.of(trials)
        code = dict(zip(trials["condition"], layout.condition, strict=True))
        if not code.keys() >= {name for pair in pairs for name in pair}:
            yield np.ones((len(pairs), self.runs))
            return
        codes = [(code[a], code[b]) for a, b in pairs]
        levels = {name: population.intercept(self.accuracies[name]) for name in code}
        intercepts = trials["condition"].map(levels).to_numpy()
        for count in batches(self.runs, len(trials)):
            odds = population.log_odds(layout, intercepts, count, rng)
            values = expit(odds) if exact else right_answers(odds, rng)
            scores = by_condition(layout, values, codes)
            yield find_test(plan.test).simulate(layout, scores, codes, plan, rng)
