"""What a table's cells mean: numbers, and the words that stand for nothing."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.rows import warn_at

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
MISSING = ("NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "\\N")
"""What R, spreadsheets, pandas and databases write for an empty cell."""


def blank_missing(
    table: pd.DataFrame,
    columns: Iterable[str],
    path: Path,
    options: TableOptions,
    *,
    labels: Iterable[str] = (),
    usual: Sequence[str] = MISSING,
) -> None:
    """Empty the cells of these columns that say `NA` or the like, unless that is a label."""
    words = set(usual if options.missing is None else options.missing) - {"", *labels}
    for column in filter(table.__contains__, columns):
        if (missing := table[column].isin(words)).any():
            line, word = missing.idxmax(), table[column][missing].iloc[0]
            table[column] = table[column].mask(missing, "")
            if options.missing is None:
                cause = f"{word!r} in column {column!r} is read as an empty cell."
                how = options.how("missing", "WORD")
                remedy = f"If it is a value, name the table's own word for none with {how}."
                warn_at(path, line, cause, remedy)


def read_numbers(table: pd.DataFrame, column: str, path: Path) -> "pd.Series[float]":
    """A column from `read_table` as numbers, NaN where empty. A decimal comma is understood."""
    cells = table[column].str.normalize("NFKC").str.replace("−", "-")
    # In 1,234 the comma may group thousands, so that form is left to fail below.
    grouped = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")
    cells = cells.where(grouped, cells.str.replace(",", "."))
    missing = cells.str.casefold().isin(["", *map(str.casefold, MISSING)])
    numbers = cells.where(cells.str.fullmatch(NUMBER.pattern)).astype(float)
    if len(bad := table[~missing & ~numbers.abs().lt(math.inf)]):
        raise UserError(
            f"{bad[column].iloc[0]!r} in column {column!r} is not a plain number.",
            file=path,
            place=f"line {bad.index[0]}",
            remedy="Write it like 1234.5, with no unit or thousands separator.",
        )
    return numbers
