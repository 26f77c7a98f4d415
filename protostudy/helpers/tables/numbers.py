"""The numbers in a table's cells."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.text import finite_number

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MISSING = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "undefined", "\\N")
"""What R, spreadsheets, pandas, databases and JavaScript write for an empty cell."""

_THOUSANDS = r"[-+]?[1-9]\d{0,2}%s\d{3}"
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}([.,'’\s]\d{2,3})*[.,'’\s]\d{3}([.,]\d+)?")
_AMOUNT = re.compile(r"\W{0,3}\d+([.,'’\s]\d+)*(\s?[^\d\s._-]{1,7})?")
"""With any sign or unit. Classes such as `18-25` and `001.Albatross` are none."""
_PLAINLY = "Write it like 1234.5, with no unit or thousands separator."


def as_number(cell: str) -> float | None:
    """One cell as `read_numbers` reads it, or None where that would not."""
    cell = normalize("NFKC", cell).replace("−", "-")
    cell = cell if re.fullmatch(_THOUSANDS % ",", cell) else cell.replace(",", ".")
    return finite_number(cell) if NUMBER.fullmatch(cell) else None


def read_numbers(
    table: pd.DataFrame, column: str, path: Path, *, beside: Sequence[str] = ()
) -> "pd.Series[float]":
    """A column from `read_table` as numbers, NaN where empty. A decimal comma is understood.

    The columns `beside` it hold the same quantity.
    """
    written = table[column].str.normalize("NFKC").str.replace("−", "-")
    # In 1,234 the comma may group thousands, so that form is left to fail below.
    cells = written.where(written.str.fullmatch(_THOUSANDS % ","), written.str.replace(",", "."))
    missing = cells.str.casefold().isin(["", *map(str.casefold, MISSING)])
    numbers = cells.where(cells.str.fullmatch(NUMBER.pattern)).astype(float)
    if len(bad := table[column][~missing & ~numbers.abs().lt(math.inf)]):
        cause = f"{bad.iloc[0]!r} in column {column!r} is not a plain number."
        raise UserError(cause, file=path, place=f"line {bad.index[0]}", remedy=_PLAINLY)
    if any(table[name].str.contains(",").any() for name in {column, *beside}) and len(
        bad := written[written.str.fullmatch(_THOUSANDS % r"\.")]
    ):
        cause = f"Beside decimal commas, the point in {bad.iloc[0]!r} may separate thousands."
        remedy = "Write every number like 1234.5, or like 1234,5."
        raise UserError(cause, file=path, place=f"line {bad.index[0]}", remedy=remedy)
    return numbers


def refuse_garbled_amounts(
    table: pd.DataFrame, truth: str, answers: Sequence[str], path: Path
) -> None:
    """One cell such as `1.250,5` or `12 kg` would otherwise turn amounts into labels."""
    truths = set(table[truth].unique()) - {""}
    given = {cell for column in answers for cell in table[column].unique()} - {""}
    cells = truths | given
    if sum(bool(_AMOUNT.fullmatch(cell)) for cell in cells) <= len(cells) / 2:
        return
    # Where the numbers are classes, most answers are some row's truth.
    if len(given - truths) > len(given) / 2 or any(
        _GROUPED.fullmatch(cell) and as_number(cell) is None for cell in cells
    ):
        for column in (truth, *answers):
            read_numbers(table, column, path, beside=(truth, *answers))
