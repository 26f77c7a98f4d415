"""A table's conditions, from its factors."""

from math import prod
from pathlib import Path

import pandas as pd

from analysis.data.responses import refuse_rows
from analysis.outside.design import refuse_many
from protostudy.design.factors import levels as factor_levels

Factors = dict[str, dict[str, str]]
"""Each condition's level of each factor. A control outside the factorial has none."""


def cross(
    conditions: "pd.Series[str]", levels: pd.DataFrame, file: Path
) -> tuple["pd.Series[str]", Factors]:
    """One task's conditions, split by each factor that varies within them, and their levels."""
    _check(levels := levels.loc[:, (levels != "").any()], file)
    splitting = [f for f in levels if (levels[f].groupby(conditions).nunique() > 1).any()]
    if splitting and len(splitting) == levels.shape[1] and conditions.nunique() > 1:
        levels = levels.assign(condition=conditions)[["condition", *splitting]]
    for factor in splitting:
        conditions = conditions.str.cat(levels[factor], " / ").str.removeprefix(" / ")
        conditions = conditions.str.removesuffix(" / ")
    conditions = conditions.mask((conditions == "") & (len(splitting) > 0), "control")
    cells = levels.groupby(conditions, sort=False).first()
    rows = (dict(zip(cells.columns, row, strict=True)) for row in cells.to_numpy())
    return conditions, varying(dict(zip(cells.index, rows, strict=True)))


def varying(cells: Factors) -> Factors:
    """Without the factors that have a single level."""
    real = [factor for factor, own in factor_levels(cells).items() if len({*own} - {""}) > 1]
    return {name: {f: cell[f] for f in real if cell.get(f)} for name, cell in cells.items()}


def in_order(cells: Factors) -> Factors:
    """A whole factorial by its levels, so that a / no, a / yes is not followed by b / yes."""
    known = {factor: list(own) for factor, own in factor_levels(cells).items()}
    if len(cells) != prod(map(len, known.values())):
        return cells
    return dict(sorted(cells.items(), key=lambda c: [known[f].index(c[1][f]) for f in c[1]]))


def _check(levels: pd.DataFrame, file: Path) -> None:
    empty = levels == ""
    if (partly := empty.any(axis="columns") & ~empty.all(axis="columns")).any():
        cause = f"The factor {empty[partly].iloc[0].idxmax()!r} is empty, and another is not."
        remedy = "Fill it in. Only a control outside the factorial has no levels at all."
        refuse_rows(partly, file, cause, remedy)
    for factor in levels:
        refuse_many(levels[factor], file)
