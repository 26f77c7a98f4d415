"""How often each test finds an effect that is not there, and one that is.

    python benchmarks/calibration.py [--quick]

Prints Markdown tables, and exits with 1 if the crossed test misses a target. The results are
seeded and do not depend on the machine's load. The full run takes under two minutes on one core.
"""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from random import Random
from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind

from analysis.inference import TESTS
from analysis.inference.bootstrap import bootstrap_p
from analysis.layout import Floats, Layout
from analysis.power.simulation import (
    Population,
    batches,
    by_condition,
    right_answers,
    trial_table,
)
from protostudy.design import AnalysisPlan, Design
from protostudy.design.plans import arms
from protostudy.design.rules import Unit

ALPHA = 0.05
MOST_FALSE_POSITIVES, POWER_TOLERANCE = 6.0, 3.0
PAIRS = [(0, 1)]
BOOTSTRAP_DRAWS = 1_000

Test = Callable[[Layout, Floats, int], Floats]


@dataclass(frozen=True)
class Case:
    label: str
    people: int
    """In each arm, or each row of the Latin square."""
    reference_power: float | None = None
    """What the simulations reached on which the test was designed."""
    design: Literal["between", "within"] = "between"
    kind: str = "decision"
    conditions: str = "AB"
    items: int = 20
    strata: int = 1
    pool: int = 1
    """The study has this many times as many items as a participant gets."""
    interaction_sd: float = 0.5
    accuracies: tuple[float, float] = (0.7, 0.8)
    pull: float = 0
    """Under B, half of the strata are easier by this much, and half harder."""
    b_arm_share: float = 1
    drop_out: float = 0
    outcome: Literal["right", "rating", "log time"] = "right"

    def trials(self, rng: np.random.Generator) -> pd.DataFrame:
        task = {"name": "task", "question": "?", "design": self.design, "kind": self.kind}
        task_with = {**task, "conditions": {name: {"examples": "x"} for name in self.conditions}}
        basics = {"title": "Calibration", "per_condition": 1, "minutes": 1, "reward": "1 USD"}
        filled = [
            replace(arm, wanted=round(self.people * (self.b_arm_share if arm.name == "B" else 1)))
            for arm in arms(Design.model_validate({**basics, "tasks": [task_with]}))
        ]
        count = self.items // self.strata
        strata = {str(name): (count * self.pool, count) for name in range(self.strata)}
        trials = trial_table(filled, strata, Random(int(rng.integers(2**32))))
        people = trials["participant"].nunique()
        stops = np.where(
            rng.random(people) < self.drop_out, rng.integers(1, self.items, people), 999
        )
        return trials[trials.groupby("participant").cumcount() < stops[trials["participant"]]]

    def simulate(
        self, trials: pd.DataFrame, effect: bool, runs: int, rng: np.random.Generator
    ) -> Floats:
        population = Population(interaction_sd=self.interaction_sd)
        pulled = np.where(trials["item"].str.split().str[0].astype(int) % 2, self.pull, -self.pull)
        under_b = self.accuracies[effect] + pulled
        accuracies = np.where(trials["condition"] == "B", under_b, self.accuracies[0])
        intercepts = np.array([population.intercept(accuracy) for accuracy in accuracies])
        odds = population.log_odds(Layout.of(trials), intercepts, runs, rng)
        if self.outcome == "rating":
            return np.digitize(odds + rng.logistic(size=odds.shape), [-2, -0.5, 0.5, 2]) + 1.0
        if self.outcome == "log time":
            return odds + rng.gumbel(size=odds.shape)
        return right_answers(odds, rng)


def crossed(layout: Layout, values: Floats, seed: int) -> Floats:
    scores, rng = by_condition(layout, values, PAIRS), np.random.default_rng(seed)
    return TESTS["crossed"].simulate(layout, scores, PAIRS, AnalysisPlan(), rng)[0]


def crossed_ignoring_strata(layout: Layout, values: Floats, seed: int) -> Floats:
    return crossed(replace(layout, stratum=np.zeros_like(layout.stratum)), values, seed)


def independent(layout: Layout, values: Floats, seed: int) -> Floats:
    return np.asarray(ttest_ind(*(values[layout.condition == code] for code in (0, 1))).pvalue)


def bootstrap(unit: Unit) -> Test:
    return lambda layout, values, seed: bootstrap_p(
        layout,
        by_condition(layout, values, PAIRS),
        PAIRS,
        unit=unit,
        draws=BOOTSTRAP_DRAWS,
        seed=seed,
    )[0]


def rejected(case: Case, test: Test, *, effect: bool, runs: int) -> float:
    """The percentage of simulated studies in which `test` finds a difference."""
    rng, found = np.random.default_rng([int(effect), *case.label.encode()]), 0
    for count in batches(runs, 2 * case.people * case.items, most=500):
        trials = case.trials(rng)
        values = case.simulate(trials, effect, count, rng)
        found += int((test(Layout.of(trials), values, int(rng.integers(2**32))) < ALPHA).sum())
    return 100 * found / runs


UNSTRATIFIED = [
    Case("Between, 7 an arm, no interaction", 7, 26, interaction_sd=0),
    Case("Between, 15 an arm, no interaction", 15, 57, interaction_sd=0),
    Case("Between, 15 an arm", 15, 48),
    Case("Between, 50 an arm", 50, 80),
    Case("Latin square, 15 a row", 15, 60, design="within"),
    Case("Latin square, 50 a row", 50, 85, design="within"),
]
_PULLED = Case("", 0, strata=4, accuracies=(0.58, 0.68), pull=0.25)
STRATIFIED = [
    replace(_PULLED, label="Between, 30 an arm", people=30, reference_power=53),
    replace(_PULLED, label="Between, 50 an arm", people=50, reference_power=62),
    replace(
        _PULLED,
        label="Latin square, 15 a row, 32 items",
        people=15,
        reference_power=69,
        design="within",
        items=32,
    ),
]
UNTIDY = [
    Case("Arms of 45 and 15", 45, b_arm_share=1 / 3),
    Case("Between, 30 an arm, 30% stop early", 30, drop_out=0.3, strata=4),
    Case("Latin square, 15 a row, 30% stop early", 15, design="within", drop_out=0.3),
    Case("Between, 30 an arm, a pool of 100 items", 30, pool=5, strata=4),
    Case("Between, 30 an arm, 20 strata of one item", 30, strata=20),
    Case("Latin square of four, 10 a row, 4 strata", 10, None, "within", "decision", "ABCD", 20, 4),
    Case("Grouping, four conditions, 10 a row", 10, None, "within", "grouping", "ABCD", 20, 4),
    Case("Between, 30 an arm, five-point ratings", 30, outcome="rating"),
    Case("Between, 30 an arm, skewed log times", 30, outcome="log time"),
]


def table(cases: Iterable[Case], rivals: dict[str, Test], runs: int) -> list[str]:
    """Print false positives / power for each case and test, and return the targets missed."""
    print(f"| Design | {' | '.join([*rivals, 'Crossed test', 'Reference power'])} |")
    print("|---" * (len(rivals) + 3) + "|")
    missed = []
    for case in cases:
        cells = [
            f"{rejected(case, test, effect=False, runs=runs // 10):.1f} / "
            f"{rejected(case, test, effect=True, runs=runs // 20):.0f}"
            for test in rivals.values()
        ]
        false = rejected(case, crossed, effect=False, runs=runs)
        power = rejected(case, crossed, effect=True, runs=runs // 2)
        cells += [f"{false:.1f} / {power:.1f}", f"{case.reference_power or ''}"]
        print(f"| {case.label} | {' | '.join(cells)} |", flush=True)
        if false > MOST_FALSE_POSITIVES:
            missed.append(f"{case.label}: {false:.1f}% false positives")
        if case.reference_power and abs(power - case.reference_power) > POWER_TOLERANCE:
            missed.append(f"{case.label}: {power:.1f}% power against {case.reference_power}%")
    print()
    return missed


def main() -> None:
    runs = 4_000 if "--quick" in sys.argv else 20_000
    print(f"False-positive % / power % at α = {ALPHA}. Crossed test: {runs:,} null and")
    print(f"{runs // 2:,} effect runs. Other tests: a tenth as many.\n")
    rivals = {
        "Answers as independent": independent,
        "Bootstrap of participants": bootstrap("participants"),
        "Two-way bootstrap": bootstrap("two-way"),
    }
    missed = table(UNSTRATIFIED, rivals, runs)
    missed += table(STRATIFIED, {"Strata ignored": crossed_ignoring_strata}, runs)
    missed += table(UNTIDY, {}, runs)
    print("\n".join(f"Missed: {miss}" for miss in missed) or "Every target is met.")
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
