"""The percentile bootstrap, on the draws that also give each condition's interval."""

from collections.abc import Mapping, Sequence

import numpy as np

from analysis.inference.base import NO_VARIATION, Pair, Plan, SignificanceTest
from analysis.layout import Floats, Layout, NotEstimableError, Scores
from analysis.measured import Measured
from analysis.resampling import (
    BOOTSTRAP_NAMES,
    bootstrap_means,
    enough_draws,
    percentile_interval,
    tail_share,
    two_sided_p,
)
from analysis.results import Equivalence, Test
from protostudy.design.rules import Unit

_MOST_SIMULATED_DRAWS = 1_000
_RESAMPLED = {
    "two-way": "participants and, independently, of items within their stratum "
    "(Owen’s pigeonhole bootstrap)",
    "participants": "participants, which ignores how items differ",
    "answers": "answers within their condition, which ignores how participants and items differ",
}


class Bootstrap(SignificanceTest):
    label = "bootstrap"

    def compare(self, a: Measured, b: Measured, margin: float | None, alpha: float) -> Test:
        draws = b.draws - a.draws
        if not enough_draws(draws):
            raise NotEstimableError(
                "So few answers measure this outcome that many draws have none."
            )
        if np.nanmax(draws) - np.nanmin(draws) < 1e-10:
            raise NotEstimableError(NO_VARIATION)
        equivalence = None
        if margin:
            p = max(float(tail_share(draws, -margin)), float(tail_share(-draws, -margin)))
            equivalence = Equivalence(margin=margin, ci=percentile_interval(draws, 2 * alpha), p=p)
        ci = percentile_interval(draws, alpha)
        return Test(ci=ci, p=float(two_sided_p(draws)), equivalence=equivalence)

    def simulate(
        self,
        layout: Layout,
        scores: Mapping[int, Scores],
        pairs: Sequence[Pair],
        plan: Plan,
        rng: np.random.Generator,
    ) -> Floats:
        draws, seed = min(plan.draws, _MOST_SIMULATED_DRAWS), int(rng.integers(2**32))
        return bootstrap_p(layout, scores, pairs, unit=plan.unit, draws=draws, seed=seed)

    def describe(self, plan: Plan, *, stratified: bool) -> str:
        return (
            f"{plan.draws:,} bootstrap draws of {_RESAMPLED[plan.unit]}; these give each "
            "condition’s percentile interval"
        )

    def title(self, plan: Plan) -> str:
        return BOOTSTRAP_NAMES[plan.unit]

    def legend(self, plan: Plan) -> str:
        return "Bootstrap" if plan.unit == "two-way" else f"Bootstrap of {plan.unit}"

    def describe_simulation(self, plan: Plan) -> str:
        return f"{plan.unit} bootstrap ({min(plan.draws, _MOST_SIMULATED_DRAWS):,} draws)"


def bootstrap_p(
    layout: Layout,
    scores: Mapping[int, Scores],
    pairs: Sequence[Pair],
    *,
    unit: Unit,
    draws: int,
    seed: int,
) -> Floats:
    samples = [Scores(s.rows, run) for s in scores.values() for run in s.values.T]
    means = bootstrap_means(layout, samples, unit=unit, draws=draws, seed=seed)
    of = dict(zip(scores, means.reshape(len(scores), -1, draws), strict=True))
    return np.array([two_sided_p(of[b] - of[a]) for a, b in pairs])
