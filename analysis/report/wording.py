"""How numbers and names are written, in the findings, the tables and the figures alike."""

import re
from math import exp, floor, log10

from analysis.comparing.resampling import BOOTSTRAP_NAMES
from analysis.results import (
    Comparison,
    EffectResult,
    Estimate,
    GainResult,
    Inference,
    MixedModel,
    OutcomeResult,
    Scale,
    Tested,
)


def capital(text: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)


def heading(outcome: OutcomeResult) -> str:
    return capital(outcome.label.removeprefix("the "))


def coverage(alpha: float) -> str:
    return f"{100 * (1 - alpha):.4g}%"


def intervals(inference: Inference) -> str:
    return (
        f"{coverage(inference.alpha)} intervals from the {BOOTSTRAP_NAMES[inference.unit].lower()}"
    )


def name(tested: Tested, scale: Scale = "share") -> str:
    less = "/" if scale == "log" else "−"
    match tested:
        case Comparison(a=a, b=b):
            return f"{b} {'÷' if less == '/' and '/' in a + b else less} {a}"
        case GainResult(before=before, after=after, under=under, against=against):
            against = against and f", {'over' if scale == 'log' else 'less'} that under {against}"
            return f"{after} {less} {before} under {under or 'all conditions'}{against or ''}"
        case EffectResult(levels=levels) if levels:
            return " × ".join(
                f"{factor} ({own[1]} {less} {own[0]})" if len(own) == 2 else factor
                for factor, own in levels.items()
            )
        case EffectResult(name=covariate):
            return f"{covariate} (covariate)"
    raise TypeError(tested)


def formula(outcome: str, model: MixedModel, *, by_phase: bool) -> str:
    fixed = " * ".join(["condition", *["phase"] * by_phase, *["stratum"] * model.stratified])
    terms = [fixed, *model.covariates, *(f"(1|{term})" for term in model.random)]
    terms += (f"(0 + {covariate}|{unit})" for covariate, unit in model.slopes)
    return f"{outcome} ~ {' + '.join(terms)}"


def shown_level(value: float, scale: Scale) -> float:
    return 100 * value if scale == "share" else value


def shown_difference(value: float, scale: Scale) -> float:
    """In percentage points, in the outcome's own unit, or as a ratio of times."""
    return exp(min(value, 99)) if scale == "log" else shown_level(value, scale)


def number(shown: float, scale: Scale, *, signed: bool = False) -> str:
    digits = 1 if scale == "share" or abs(shown) >= 10 else 2
    if scale == "amount" and 0 < abs(shown) < 0.1:
        digits = min(9, 1 - floor(log10(abs(shown))))
    sign = "+" if signed and scale != "log" else ""
    return f"{shown:{sign}z.{digits}f}".replace("-", "−")


def typical(estimate: Estimate, scale: Scale) -> str:
    """A condition's mean or, for times, its median."""
    value = estimate.median if scale == "log" else estimate.mean
    if value is None:
        return "no answers"
    unit = {"share": "%", "log": " s"}.get(scale, "")
    return number(shown_level(value, scale), scale) + unit


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_equals(p: float) -> str:
    return f"p {'' if p < 0.001 else '= '}{p_value(p)}"


def log_odds(value: float, *, signed: bool = False) -> str:
    digits = min(9, 1 - floor(log10(abs(value)))) if 0 < abs(value) < 0.001 else 3
    return f"{value:{'+' if signed else ''}z.{digits}f}".replace("-", "−")
