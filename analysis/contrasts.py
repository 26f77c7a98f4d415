"""From scores to estimates and contrasts, under every test and with Holm's correction."""

import gc
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeVar

import numpy as np
from statsmodels.stats.multitest import multipletests

from analysis.inference import TESTS
from analysis.layout import Floats, NotEstimableError
from analysis.measured import Measured
from analysis.resampling import interval
from analysis.results import Comparison, Equivalence, Estimate, OutcomeResult, Scale, Test
from protostudy.design import Contrast

_HasP = TypeVar("_HasP", Test, Equivalence)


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
        conditions={name: estimate(measured.get(name), scale, alpha) for name in conditions},
        contrasts=first or second,
        other_contrasts=second if first else (),
    )


def compare(
    measured: Mapping[str, Measured], contrast: Contrast, alpha: float, *, planned: bool = False
) -> Comparison:
    difference, tests = None, {}
    if contrast.a in measured and contrast.b in measured:
        difference = measured[contrast.b].mean - measured[contrast.a].mean
    for name, test in TESTS.items():
        try:
            a, b = (_enough_of(measured, condition) for condition in (contrast.a, contrast.b))
            tests[name] = test.compare(a, b, contrast.margin, alpha)
        except NotEstimableError as reason:
            tests[name] = Test(reason=str(reason))
    return Comparison(a=contrast.a, b=contrast.b, planned=planned, difference=difference, **tests)


def holm(family: Sequence[Comparison]) -> tuple[Comparison, ...]:
    """Adjust each test's p values over the family, and its equivalence tests over theirs."""

    def adjust(tests: list[Test]) -> list[Test | None]:
        margins = _adjusted([test.equivalence for test in tests])
        pairs = zip(tests, margins, strict=True)
        return _adjusted([test.model_copy(update={"equivalence": e}) for test, e in pairs])

    adjusted = {name: adjust([comparison.by(name) for comparison in family]) for name in TESTS}
    return tuple(
        comparison.model_copy(update={name: tests[place] for name, tests in adjusted.items()})
        for place, comparison in enumerate(family)
    )


def holm_adjusted(p_values: Sequence[float] | Floats) -> Floats:
    # statsmodels collects garbage on every call, which is slow unless there is little to search.
    gc.freeze()
    try:
        return np.asarray(multipletests(p_values, method="holm")[1])
    finally:
        gc.unfreeze()


def _adjusted(tests: Sequence[_HasP | None]) -> list[_HasP | None]:
    p_values = [test.p for test in tests if test and test.p is not None]
    adjusted = iter(holm_adjusted(p_values) if p_values else ())
    return [
        test.model_validate(dict(test) | {"p_adjusted": next(adjusted)})
        if test and test.p is not None
        else test
        for test in tests
    ]


def estimate(measured: Measured | None, scale: Scale, alpha: float) -> Estimate:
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
