"""A study's table of codes: the researchers' own judgments of its answers, a row for each."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from protostudy.errors import UserError
from protostudy.formats.codebook import CODEBOOK, OUTCOME
from protostudy.helpers.tables.columns import Columns, key
from protostudy.helpers.tables.reading import SUFFIXES, read_table
from protostudy.helpers.text import listed
from protostudy.scorers import SCORERS
from protostudy.tasks import TASK_KINDS
from study.definition.outcomes import FILE_NAME as FUNCTIONS
from study.definition.outcomes import declared_outcomes

FILE_NAME = "codes.csv"
CATEGORY = "="
"""Stands between a code's name and one of its categories, in the name of that outcome."""

_WHICH = ("participant", "item")
_EXPORTED = dict.fromkeys(
    chain(
        CODEBOOK["responses"],
        *(kind.source.columns for kind in TASK_KINDS.values()),
        *(scorer.columns for scorer in SCORERS.values()),
    )
)
_COLUMNS = Columns(
    "codes", _WHICH, [c for c in _EXPORTED if c not in _WHICH], keep_others=True, ids=_WHICH
)
_IGNORED = ("_", "meta:", "question:", "factor:")


@dataclass(frozen=True)
class CodeTable:
    """Both frames have text, by the line of its row."""

    file: Path
    copied: pd.DataFrame
    """The columns that `responses.csv` has too."""
    codes: pd.DataFrame
    """The researchers' own, each named `outcome:NAME`."""


def read_codes(folder: Path) -> CodeTable | None:
    """The table in a study's folder, if it has one."""
    named = {Path(FILE_NAME).with_suffix(suffix).name for suffix in SUFFIXES}
    if not (files := sorted(file for file in folder.glob("*") if file.name.lower() in named)):
        return None
    if len(files) > 1:
        cause = f"The study has codes in {listed([file.name for file in files])}."
        raise UserError(cause, file=folder, remedy="Keep one, and move the others elsewhere.")
    table = _read(files[0])
    if len(twice := table.columns[table.columns.duplicated()]):
        cause = f"Two columns are named {twice[0]!r}."
        raise UserError(cause, file=files[0], remedy="Rename one.")
    added = [name for name in table.columns if name not in _EXPORTED]
    names = _codes_among(added, declared_outcomes(folder / FUNCTIONS), files[0])
    copied = table.filter(list(_EXPORTED))
    return CodeTable(files[0], copied, table[list(names)].rename(columns=names))


def code_of(outcome: str) -> str:
    """The column of codes that an outcome would come from, if it is one category of it."""
    return outcome.partition(CATEGORY)[0]


def folded(text: str) -> str:
    """One form for a code or a category, whatever its letter case, spacing or full stop."""
    return " ".join(normalize("NFKC", text).casefold().removesuffix(".").split())


def _read(file: Path) -> pd.DataFrame:
    try:
        return read_table(file, _COLUMNS)
    except UserError as error:
        if " --" not in error.remedy:
            raise
        # The commands that read this table have no options about tables.
        remedy = (
            "Save it as “CSV UTF-8” or as a workbook of one sheet, with the columns participant "
            "and item, and a name of its own for each code."
        )
        raise UserError(error.cause, file=file, place=error.place, remedy=remedy) from None


def _codes_among(added: list[str], functions: Collection[str], file: Path) -> dict[str, str]:
    """The outcome of each column that is a code.

    A copy of a later export has the earlier codes as `outcome:NAME`. Those are codes like any
    other, unless the column that they came from is there too.
    """
    own = [name for name in added if not name.lower().startswith((*_IGNORED, OUTCOME))]
    outcomes = {name: OUTCOME + name for name in own}
    for name, outcome in outcomes.items():
        if key(outcome) in map(key, functions):
            cause = f"The column {name!r} and a function in {FUNCTIONS} would be the same outcome."
            raise UserError(cause, file=file, remedy="Rename one of them.")
        if CATEGORY in name:
            cause = f"The column {name!r} has “{CATEGORY}”, which marks a code's category."
            raise UserError(cause, file=file, remedy="Rename it.")
    made = {*functions, *outcomes.values()}
    return {
        name: outcomes.get(name, name)
        for name in added
        if name in outcomes or (name.startswith(OUTCOME) and code_of(name) not in made)
    }
