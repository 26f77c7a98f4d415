"""The plan's covariates as numbers, from whichever columns, scales or questions they name."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from pydantic import TypeAdapter, ValidationError

from protostudy.errors import UserError, suggest
from protostudy.helpers.tables.numbers import read_numbers
from protostudy.helpers.text import finite_number

MOST_CATEGORIES = 12
_OPTIONS = TypeAdapter(list[str])


def ticked(cell: str) -> list[str] | None:
    """The options in the answer to a `multiple` question, or None if the cell is no such list."""
    try:
        return _OPTIONS.validate_json(cell)
    except ValidationError:
        return None


def read_covariates(columns: pd.DataFrame, names: Sequence[str], file: Path) -> pd.DataFrame:
    """A column of text becomes a 0 or 1 for each value but the first in the alphabet, as in R."""
    numbers: dict[str, pd.Series[float]] = {}
    for name in names:
        column = next((c for c in (name, f"meta:{name}") if c in columns), None)
        if column is None:
            raise UserError(
                f"There is no covariate {name!r}.", remedy=suggest(name, columns.columns)
            )
        cells = columns[column].mask(columns[column] == "")
        values = sorted(cells.dropna().unique())
        numeric = sum(finite_number(value.replace(",", ".")) is not None for value in values)
        if not values:
            cause = f"The covariate {name!r} is empty for every answer."
            raise UserError(cause, file=file, remedy="Leave it out.")
        if numeric > len(values) / 2:
            numbers[name] = read_numbers(columns, column, file)
        elif all(ticked(value) is not None for value in values):
            numbers |= _by_option(name, cells, file)
        elif len(values) > MOST_CATEGORIES:
            cause = f"The covariate {name!r} has {len(values):,} values that are not numbers."
            remedy = f"Give numbers, or up to {MOST_CATEGORIES} categories."
            raise UserError(cause, file=file, remedy=remedy)
        else:
            for value in values[1:] if len(values) > 1 else values:
                found = (cells == value).astype(float).where(cells.notna())
                numbers[f"{name}[{value} − {values[0]}]"] = found
    return pd.DataFrame(numbers, columns.index)


def _by_option(name: str, cells: "pd.Series[str]", file: Path) -> dict[str, "pd.Series[float]"]:
    """A 0 or 1 for each option that anyone ticked."""
    lists = {cell: ticked(cell) or [] for cell in cells.dropna().unique()}
    options = sorted({option for own in lists.values() for option in own})
    if not 0 < len(options) <= MOST_CATEGORIES:
        cause = f"In the covariate {name!r}, {len(options):,} options were ticked."
        remedy = f"Leave it out, since a covariate can have from 1 to {MOST_CATEGORIES}."
        raise UserError(cause, file=file, remedy=remedy)
    return {
        f"{name}[{option}]": cells.map({cell: float(option in own) for cell, own in lists.items()})
        for option in options
    }
