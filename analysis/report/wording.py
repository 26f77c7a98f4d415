"""How numbers and names are written, in the findings, the tables and the figures alike."""

import re
from math import exp, floor, log10

from analysis.outcomes import OUTCOMES
from analysis.resampling import BOOTSTRAP_NAMES
from analysis.results import Comparison, Estimate, Inference, Scale


def capital(text: str) -> str:
    return re.sub(r"\w", lambda letter: letter[0].upper(), text, count=1)


def heading(outcome: str) -> str:
    return capital(OUTCOMES[outcome].label.removeprefix("the "))


def coverage(alpha: float) -> str:
    return f"{100 * (1 - alpha):.4g}%"


def intervals(inference: Inference) -> str:
    return (
        f"{coverage(inference.alpha)} intervals from the {BOOTSTRAP_NAMES[inference.unit].lower()}"
    )


def pair(contrast: Comparison, scale: Scale = "share") -> str:
    return f"{contrast.b} {'/' if scale == 'log' else '−'} {contrast.a}"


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
