"""From a column of a researcher's codes to the outcomes that it stands for."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from protostudy.errors import UserError
from protostudy.formats.codebook import OUTCOME
from protostudy.helpers.tables.numbers import MISSING, as_number, read_numbers
from protostudy.helpers.text import plain_number
from study.definition.codes import CATEGORY, folded

MOST_CATEGORIES, LONGEST_CATEGORY = 20, 40
"""A column past either holds notes, which an archive would publish as the names of outcomes."""

_YES_NO = dict.fromkeys(("yes", "y", "true"), "1") | dict.fromkeys(("no", "n", "false"), "0")
_CODED = "Coded by the researchers"


class Coded(NamedTuple):
    outcome: str
    meaning: str
    cells: "pd.Series[str]"
    """Numbers as the export writes them, by the table's line. Empty where there is no code."""


def outcomes_in(cells: "pd.Series[str]", file: Path) -> Iterator[Coded]:
    """Numbers, or yes and no, are one outcome. Other words are one for each category."""
    column = str(cells.name)
    name, plain = column.removeprefix(OUTCOME), cells.map(folded)
    plain = plain.mask(plain.isin(list(map(folded, MISSING))), "")
    if not len(given := plain[plain != ""]):
        return
    if given.isin([*_YES_NO, "0", "1"]).all():
        key = ": 1 for yes, and 0 for no" if given.isin(_YES_NO).any() else ""
        yield Coded(column, f"{_CODED}{key}.", plain.replace(_YES_NO))
    elif given.map(as_number).notna().mean() > 0.5:
        numbers = read_numbers(cells.to_frame(name), name, file)
        yield Coded(column, f"{_CODED}.", numbers.map(plain_number).where(numbers.notna(), ""))
    else:
        first = given.drop_duplicates().sort_values()
        _refuse_notes(first, len(given), name, file)
        for cell, category in zip(cells[first.index], first, strict=True):
            written = " ".join(cell.removesuffix(".").split())
            meaning = f"{_CODED}: 1 where “{name}” is “{written}”, and 0 for another category."
            flags = (plain == category).astype(int).astype(str).where(plain != "", "")
            yield Coded(column + CATEGORY + written, meaning, flags)


def _refuse_notes(categories: "pd.Series[str]", uses: int, name: str, file: Path) -> None:
    remedy = f"Use numbers or a few short names. If it is no code, name the column _{name}."
    if len(categories) > MOST_CATEGORIES:
        cause = f"The column {name!r} has {len(categories):,} categories, and {MOST_CATEGORIES} "
        raise UserError(cause + "are allowed.", file=file, remedy=remedy)
    if uses == len(categories) and categories.str.contains(r"[\s\d@]").any():
        cause = f"No value in column {name!r} occurs twice, so it seems to hold notes."
        raise UserError(cause, file=file, remedy=remedy)
    if len(long := categories[categories.str.len() > LONGEST_CATEGORY]):
        cause = f"A category in column {name!r} has over {LONGEST_CATEGORY} characters."
        raise UserError(cause, file=file, place=f"line {long.index[0]}", remedy=remedy)
