"""How far raters agree: Krippendorff's α."""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from analysis.comparing.layout import Floats, Ints, crossing
from analysis.output.table import Table, Value
from analysis.rounded import Interval, Number
from protostudy.design.analysis import AnalysisPlan
from protostudy.helpers.schema import Immutable
from protostudy.helpers.text import counted, listed

Level = Literal["nominal", "ordinal", "interval"]

_MOST_VALUES = 1_000
"""The library's time and memory grow with the square of the number of different values."""
_FEWEST_UNITS = 10
_MOST_IN_A_SENTENCE = 4
_MEANING = "1 is perfect agreement and 0 is that of unrelated ratings"


class Agreement(Immutable):
    alpha: Number
    """Krippendorff's."""
    ci: Interval | None
    coverage: Number
    level: Level
    raters: int
    units: int
    ratings: int
    """All three count only units with two raters or more."""
    rounded: bool = False
    """Whether there were so many different values that they were rounded first."""


def agreement(ratings: pd.DataFrame, level: Level, plan: AnalysisPlan) -> Agreement | None:
    """Of a table with `participant`, `unit` and `value`. A person's first value for a unit counts.

    None if no unit has two raters, if nothing varies, or for over a thousand categories.
    """
    import evalica  # Slow to load, and `check` needs this module only for its types.

    if level != "nominal":
        ratings = ratings[np.isfinite(ratings["value"].astype(float))]
    ratings = ratings.dropna(subset="value").drop_duplicates(["participant", "unit"])
    ratings = ratings[ratings.duplicated("unit", keep=False)]
    different = ratings["value"].nunique()
    rounded = different > _MOST_VALUES
    if different < 2 or (rounded and level == "nominal"):
        return None
    units = pd.factorize(ratings["unit"])[0]
    values = _as_numbers(ratings["value"], level, rounded=rounded)
    # α does not ask who gave which value, so each unit's values are packed at the top.
    table = np.full((np.bincount(units).max(), units.max() + 1), np.nan)
    table[ratings.groupby(units).cumcount(), units] = values
    nominal = level == "nominal"
    alpha = evalica.alpha(pd.DataFrame(table), "nominal" if nominal else "interval").alpha
    others = _without_each_unit(units, values, nominal=nominal)
    return Agreement(
        alpha=alpha,
        ci=_interval(alpha, others, len(values) / len(others), plan.alpha),
        coverage=1 - plan.alpha,
        level=level,
        raters=ratings["participant"].nunique(),
        units=table.shape[1],
        ratings=len(ratings),
        rounded=rounded,
    )


def agreement_table(found: Mapping[str, Agreement]) -> Table:
    rows: list[list[str | Value]] = [
        [
            name,
            each.level,
            *(Value(f"{n:,}", n) for n in (each.raters, each.units, each.ratings)),
            Value(_written(each.alpha), each.alpha, each.ci, _bracketed(each)),
        ]
        for name, each in found.items()
    ]
    caption = (
        f"Krippendorff’s α, for which {_MEANING}. A unit is one thing that two or more people "
        f"rated. {_about_intervals(found.values())}"
    )
    header = ["Answer", "Level", "Raters", "Units", "Ratings", "α"]
    return Table("agreement", "Agreement between raters", caption.strip(), header, rows)


def agreement_sentence(found: Mapping[str, Agreement]) -> str:
    if not found:
        return ""
    values = listed(
        [
            f"{_written(each.alpha)} for {name} ({counted(each.units, 'unit')})"
            for name, each in found.items()
        ]
    )
    if len(found) > _MOST_IN_A_SENTENCE:
        low, *_, high = sorted(each.alpha for each in found.values())
        values = f"from {_written(low)} to {_written(high)}"
    return f"Agreement between raters was {values}, by Krippendorff’s α, for which {_MEANING}."


def agreement_methods(found: Iterable[Agreement]) -> str:
    if not (found := list(found)):
        return ""
    levels = list(dict.fromkeys(each.level for each in found))
    sentences = [
        f"Agreement between raters is Krippendorff’s α at the {listed(levels)} "
        f"level{'s' * (len(levels) > 1)}, computed with Evalica over the units that two or more "
        "participants rated.",
        f"Where there were over {_MOST_VALUES:,} different values, they were first rounded to that "
        "many equal steps." * any(each.rounded for each in found),
        _about_intervals(found),
    ]
    return " ".join(filter(None, sentences))


def _as_numbers(given: pd.Series, level: Level, *, rounded: bool) -> Floats:
    if level == "nominal":
        return pd.factorize(given)[0].astype(float)
    # The ordinal distance between two values is the interval distance between their midranks.
    values = (given.astype(float).rank() if level == "ordinal" else given).to_numpy(float)
    values = (values - values.min()) / np.ptp(values) * (_MOST_VALUES - 1)
    return np.asarray(values.round() if rounded else values)


def _without_each_unit(units: Ints, values: Floats, *, nominal: bool) -> Floats:
    """α with each unit left out in turn, from sums, since the library would start anew for each."""
    sizes = np.bincount(units)
    rest = len(values) - sizes
    # Distances are summed over all pairs of values within the unit, and among the rest.
    if nominal:
        codes = values.astype(np.intp)
        cells, totals = crossing(units, codes), np.bincount(codes)
        alike = np.bincount(units, np.bincount(cells)[cells])
        within = sizes**2 - alike
        among = rest**2 - (totals @ totals - 2 * np.bincount(units, totals[codes]) + alike)
    else:
        sums, squares = np.bincount(units, values), np.bincount(units, values**2)
        within = sizes * squares - sums**2
        among = rest * (squares.sum() - squares) - (sums.sum() - sums) ** 2
    observed = within / (sizes - 1)
    among = np.where(among > 1e-9 * among.max(), among, np.nan)
    return np.asarray(1 - (rest - 1) * (observed.sum() - observed) / among)


def _interval(alpha: float, others: Floats, size: float, significance: float) -> Interval | None:
    """The jackknife's, from the `others` that each lack a unit. Units have `size` raters."""
    # As the logarithm of the F ratio of units, α is nearly normal, and its bounds stay below 1.
    alphas, count = np.append(alpha, others), len(others)
    between, within = 1 + (size - 1) * alphas, 1 - alphas
    if count < _FEWEST_UNITS or not (np.minimum(between, within) > 1e-9).all():
        return None
    logs = np.log(between / within)
    reach = np.sqrt((count - 1) * logs[1:].var()) * special.stdtrit(count - 1, 1 - significance / 2)
    low, high = 1 - size * special.expit(np.log(size - 1) - logs[0] + [reach, -reach]) / (size - 1)
    return low, high


def _about_intervals(found: Iterable[Agreement]) -> str:
    coverage = next((each.coverage for each in found if each.ci), 0)
    return (
        f"Its {100 * coverage:.4g}% intervals are from the jackknife over units, and hold for "
        "these raters only."
    ) * bool(coverage)


def _written(value: float) -> str:
    return f"{value:z.2f}".replace("-", "−")


def _bracketed(found: Agreement) -> str:
    return f"[{', '.join(map(_written, found.ci))}]" if found.ci else ""
