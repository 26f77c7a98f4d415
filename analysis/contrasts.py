"""From scores to estimates and contrasts, under both tests and with Holm's correction."""

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np
from statsmodels.stats.multitest import multipletests

from analysis.bootstrap import percentile_interval, tail_share, two_sided_p
from analysis.crossed import Summary, crossed_test
from analysis.layout import Floats, Layout, NotEstimableError, Scores
from analysis.outcomes import Scale
from analysis.results import Comparison, Equivalence, Estimate, OutcomeResult, Test
from protostudy.design import Contrast

_NO_VARIATION = "The answers do not vary, so their uncertainty cannot be measured."
# Percentiles are unreliable when many draws hold none of a condition's answers.
_FEWEST_USABLE_DRAWS = 0.9

_HasP = TypeVar("_HasP", Test, Equivalence)


@dataclass(frozen=True)
class Measured:
    """One outcome under one condition: its scores, and its mean in each bootstrap draw."""

    layout: Layout
    scores: Scores
    draws: Floats

    @cached_property
    def mean(self) -> float:
        return float(self.scores.values.mean())

    @cached_property
    def participants(self) -> int:
        return len(np.unique(self.layout.participant[self.scores.rows]))

    @cached_property
    def summary(self) -> Summary:
        return Summary(self.layout, self.scores)


def outcome_result(
    measured: Mapping[str, Measured],
    conditions: Sequence[str],
    scale: Scale,
    planned: Sequence[Contrast],
    alpha: float,
) -> OutcomeResult:
    taken = [{contrast.a, contrast.b} for contrast in planned]
    rest = [Contrast(a=a, b=b) for a, b in combinations(conditions, 2) if {a, b} not in taken]
    first = holm([compare(measured, contrast, alpha, planned=True) for contrast in planned])
    second = holm([compare(measured, contrast, alpha) for contrast in rest])
    return OutcomeResult(
        scale=scale,
        conditions={name: _estimate(measured.get(name), scale, alpha) for name in conditions},
        contrasts=first or second,
        other_contrasts=second if first else (),
    )


def compare(
    measured: Mapping[str, Measured], contrast: Contrast, alpha: float, *, planned: bool = False
) -> Comparison:
    difference, tests = None, {}
    if contrast.a in measured and contrast.b in measured:
        difference = measured[contrast.b].mean - measured[contrast.a].mean
    for name, test in {"bootstrap": _bootstrap, "crossed": _crossed}.items():
        try:
            a, b = (_enough_of(measured, condition) for condition in (contrast.a, contrast.b))
            tests[name] = test(a, b, contrast.margin, alpha)
        except NotEstimableError as reason:
            tests[name] = Test(reason=str(reason))
    return Comparison(a=contrast.a, b=contrast.b, planned=planned, difference=difference, **tests)


def holm(family: Sequence[Comparison]) -> tuple[Comparison, ...]:
    """Adjust each test's p values over the family, and its equivalence tests over theirs."""

    def adjust(tests: list[Test]) -> list[Test | None]:
        margins = _adjusted([test.equivalence for test in tests])
        pairs = zip(tests, margins, strict=True)
        return _adjusted([test.model_copy(update={"equivalence": e}) for test, e in pairs])

    bootstraps = adjust([comparison.bootstrap for comparison in family])
    crosseds = adjust([comparison.crossed for comparison in family])
    return tuple(
        comparison.model_copy(update={"bootstrap": bootstrap, "crossed": crossed})
        for comparison, bootstrap, crossed in zip(family, bootstraps, crosseds, strict=True)
    )


def holm_adjusted(p_values: Sequence[float] | Floats) -> Floats:
    # statsmodels collects garbage on every call, which is slow unless there is little to search.
    gc.freeze()
    try:
        return np.asarray(multipletests(p_values, method="holm")[1])
    finally:
        gc.unfreeze()


def interval(draws: Floats, participants: int, alpha: float) -> tuple[float, float] | None:
    usable = participants > 1 and np.isfinite(draws).mean() >= _FEWEST_USABLE_DRAWS
    return percentile_interval(draws, alpha) if usable else None


def _adjusted(tests: Sequence[_HasP | None]) -> list[_HasP | None]:
    p_values = [test.p for test in tests if test and test.p is not None]
    adjusted = iter(holm_adjusted(p_values) if p_values else ())
    return [
        test.model_validate(dict(test) | {"p_adjusted": next(adjusted)})
        if test and test.p is not None
        else test
        for test in tests
    ]


def _estimate(measured: Measured | None, scale: Scale, alpha: float) -> Estimate:
    if measured is None:
        return Estimate()
    values = measured.scores.values
    counts = {"participants": measured.participants, "responses": len(values)}
    ci = interval(measured.draws, measured.participants, alpha)
    if scale != "log":
        return Estimate.model_validate({"mean": measured.mean, "ci": ci, **counts})
    low, median, high = np.quantile(np.exp(values), [0.25, 0.5, 0.75])
    seconds = {"mean": np.exp(measured.mean), "ci": tuple(np.exp(ci)) if ci else None}
    return Estimate.model_validate(seconds | counts | {"median": median, "quartiles": (low, high)})


def _enough_of(measured: Mapping[str, Measured], condition: str) -> Measured:
    if condition not in measured:
        raise NotEstimableError(f"No usable answer under {condition} measures this outcome.")
    if measured[condition].participants < 2:
        raise NotEstimableError(f"Only one participant’s answers under {condition} are usable.")
    return measured[condition]


def _bootstrap(a: Measured, b: Measured, margin: float | None, alpha: float) -> Test:
    draws = b.draws - a.draws
    if np.isfinite(draws).mean() < _FEWEST_USABLE_DRAWS:
        raise NotEstimableError("So few answers measure this outcome that many draws have none.")
    if np.nanmax(draws) - np.nanmin(draws) < 1e-10:
        raise NotEstimableError(_NO_VARIATION)
    equivalence = None
    if margin:
        p = max(float(tail_share(draws, -margin)), float(tail_share(-draws, -margin)))
        equivalence = Equivalence(margin=margin, ci=percentile_interval(draws, 2 * alpha), p=p)
    ci = percentile_interval(draws, alpha)
    return Test(ci=ci, p=float(two_sided_p(draws)), equivalence=equivalence)


def _crossed(a: Measured, b: Measured, margin: float | None, alpha: float) -> Test:
    test = crossed_test(a.summary, b.summary)
    if np.isnan(test.se.item()):
        raise NotEstimableError(_NO_VARIATION)

    def ci(outside: float) -> tuple[float, float]:
        low, high = test.interval(outside)
        return low.item(), high.item()

    equivalence = None
    if margin:
        p = max(test.below(-margin).item(), 1 - test.below(margin).item())
        equivalence = Equivalence(margin=margin, ci=ci(2 * alpha), p=p)
    return Test(
        ci=ci(alpha), se=test.se.item(), df=test.df.item(), p=test.p.item(), equivalence=equivalence
    )
