"""The one reader of a user's table, for files as people, spreadsheets and databases save them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.limits import MAX_TEXT_CELLS, check_length
from protostudy.helpers.table_options import AS_USUAL, TableOptions
from protostudy.helpers.tables.columns import Columns, Located, Wanted, is_named
from protostudy.helpers.tables.delimited import read_delimited
from protostudy.helpers.tables.missing import blank_named
from protostudy.helpers.tables.rows import BYTES, NAMES, Rows, warn_at
from protostudy.helpers.tables.size import check_shape
from protostudy.helpers.tables.typed import read_json, read_parquet
from protostudy.helpers.tables.workbook import read_workbook
from protostudy.helpers.text import trimmed

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")
"""A file with an unknown suffix is read as the first two are."""

_RULE = re.compile(r":?---[-+:]*")
_CLOSING_LINE = re.compile(
    r"```\w*|\\\.|[(\[]?\d+ rows?(\(s\))?( (affected|selected|in set|x \d+ col).*)?[)\]]?"
)
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_QUALTRICS = re.compile(r"""\{["']ImportId["']""")
_LOST_VALUES = ("#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!", "#ERROR!", BYTES)


def read_table(path: Path, columns: Columns, options: TableOptions = AS_USUAL) -> pd.DataFrame:
    """Read the wanted columns as trimmed text, indexed by the line on which each row starts.

    The header is the first row that names every required column. Absent optional columns stay
    absent, and the user's words for an empty cell are emptied.
    """
    wanted = Wanted(path, columns, options)
    written = _read(path, options, wanted)
    if not written:
        raise UserError("The file is empty.", file=path, remedy="Export or save it again.")
    rows = {line: list(map(trimmed, cells)) for line, cells in written.items()}
    start, header = _header(path, rows, wanted, options)
    check_shape(path, len(rows), len(header), MAX_TEXT_CELLS)
    located = wanted.locate(header, start)
    _check_lengths(path, written, located)
    read = [index for index, _ in located]
    rows = _data(path, rows, start, header, read)
    _check_widths(path, rows, header, read)

    table = _frame(rows, located).apply(lambda cells: cells.str.replace("\r\n?", "\n", regex=True))
    table = _without_total(table, columns.required)
    blank_named(table, columns, options)
    ids = list(columns.ids)
    if ids and set(ids) <= set(table) and table.duplicated(ids).any():
        table = _without_repeats(path, table, rows, header, ids)
    _warn_of_lost_values(path, table)
    untrimmed = [(i, f"{name} as written") for i, name in located if name in columns.as_written]
    return table.join(_frame(written, untrimmed)) if untrimmed else table


def refuse_second_header(table: pd.DataFrame, columns: Sequence[str], path: Path) -> None:
    """Survey tools put each question's wording below its name, where it passes for a value.

    Such a row is recognised because these columns' values repeat, and none of its own do.
    """
    cells = table[table.columns.intersection(list(columns))]
    first, rest = set(cells[:1].to_numpy().ravel()) - {""}, cells[1:]
    if (
        len(first) > 1
        and all(any(map(str.isalpha, cell)) for cell in first)
        and not rest.isin(first).any(axis=None)
        and any(own.any() and own.duplicated(keep=False).all() for _, own in rest.items())
    ):
        raise UserError(
            f"This seems to be a second header row, as survey tools write: no other row has "
            f"{max(sorted(first), key=len)!r:.60}, or its other values.",
            file=path,
            place=f"line {cells.index[0]}",
            remedy="Delete the row. If it is data, move it further down.",
        )


def _read(path: Path, options: TableOptions, wanted: Wanted) -> Rows:
    match path.suffix.lower():
        case ".xlsx":
            return read_workbook(path, options, wanted)
        case ".parquet":
            return read_parquet(path)
        case ".json" | ".jsonl" | ".ndjson":
            return read_json(path, options)
        case _:
            return read_delimited(path, options, wanted)


def _header(path: Path, rows: Rows, wanted: Wanted, options: TableOptions) -> tuple[int, list[str]]:
    """The header's line and names. In a table without one, columns are named by number."""
    if NAMES in rows:
        return NAMES, rows[NAMES]
    _, line = wanted.closest(rows)
    if not wanted.numbers or options.header:
        return line, rows[line]
    if options.header is None:
        first, cells = next(iter(rows.items()))
        if set(wanted.numbers) <= set(cells):
            return first, cells
        cause = "Every column is given by number, so this line is read as data."
        warn_at(path, first, cause, f"If it is a header, give {options.how('header', True)}.")
    widths = Counter(map(len, rows.values()))
    width = max(widths.most_common(1)[0][0], min(max(widths), max(map(int, wanted.numbers))))
    return NAMES, [f"column {number}" for number in range(1, width + 1)]


def _data(path: Path, rows: Rows, start: int, header: list[str], read: list[int]) -> Rows:
    """Leave out titles, rules, closing lines, and the repeated headers of joined files."""
    names = {index: header[index].casefold() for index in read}
    data: Rows = {}
    above_header = 0
    for line, cells in rows.items():
        filled = list(filter(None, cells))
        if line < start and len(filled) >= len(header) > 1:
            cause = f"This line is above the header on line {start}, and is left out."
            warn_at(path, line, cause, "If it is data, move the header to the top.")
        if line <= start or all(map(_RULE.fullmatch, filled)):
            continue
        if len(filled) == 1 and _CLOSING_LINE.fullmatch(filled[0]):
            continue
        if all(map(_QUALTRICS.match, filled)):
            # This is Qualtrics's third header row. The second has the questions' wording.
            if len(data) == above_header + 1:
                data.popitem()
            continue
        bare = [cell.strip('\ufeff"').casefold() for cell in cells]
        if len(names) < 2 or not all(name in bare for name in names.values()):
            data[line] = cells
        elif any(bare[index : index + 1] != [name] for index, name in names.items()):
            cause = f"This is a second header, with the columns of line {start} in another order."
            remedy = "Give the joined files the same columns in the same order."
            raise UserError(cause, file=path, place=f"line {line}", remedy=remedy)
        else:
            above_header = len(data)
    return data


def _check_lengths(path: Path, rows: Rows, located: Located) -> None:
    """A column that nobody reads may hold anything, such as a picture in Base64."""
    for index, name in located:
        cells = ((line, row[index]) for line, row in rows.items() if index < len(row))
        line, longest = max(cells, key=lambda cell: len(cell[1]), default=(0, ""))
        check_length(longest, path, f"line {line}, column {name!r:.60}")


def _check_widths(path: Path, rows: Rows, header: list[str], read: list[int]) -> None:
    """A separator in a cell without quotes cuts it, and moves the rest of the row along."""
    remedy = "Put double quotes around any cell that contains the separator."
    for line, cells in rows.items():
        if any(cells[len(header) :]):
            cause = f"The row has {len(cells)} cells and the table has {len(header)} columns."
            raise UserError(cause, file=path, place=f"line {line}", remedy=remedy)
    named = 1 + max(i for i, name in enumerate(header) if is_named(name) or i in read)
    usual = max(len(header), min(map(len, rows.values()), default=0))
    lines = [
        line
        for line, cells in rows.items()
        if any(cells[named:]) or (len(cells) > usual and cells[-2])
    ]
    for gap in (i + 1 for i in read if i + 1 < named and i + 1 not in read):
        if not (lines or is_named(header[gap])):
            filled = [line for line, cells in rows.items() if any(cells[gap : gap + 1])]
            # If every row fills it, it is a real column, such as a joined table's row numbers.
            lines = filled if len(filled) < len(rows) else []
    if lines:
        raise UserError(
            "The row runs on past the named columns, so one of its cells may have been cut.",
            file=path,
            place=f"line {lines[0]}" + f" (and {len(lines) - 1:,} more)" * (len(lines) > 1),
            remedy="Put the pieces into one cell, with double quotes around it in a text file. If "
            "they are a column of their own, give it a name in the header.",
        )


def _frame(rows: Rows, located: Located) -> pd.DataFrame:
    cells = [[row[i] if i < len(row) else "" for row in rows.values()] for i, _ in located]
    table = pd.DataFrame(dict(enumerate(cells)), pd.Index(list(rows), int, name="line"), dtype=str)
    return table.set_axis([name for _, name in located], axis="columns")


def _without_repeats(
    path: Path, table: pd.DataFrame, rows: Rows, header: list[str], ids: Sequence[str]
) -> pd.DataFrame:
    """Columns without a name are not compared, since R and pandas number the rows in one."""
    keys = table[list(ids)]
    shared = table.index[keys.duplicated(keep=False) & (keys != "").all(axis="columns")]
    located = [(index, name) for index, name in enumerate(header) if is_named(name)]
    cells = _frame({line: rows[line] for line in shared}, located)
    repeats = shared[pd.concat([keys.loc[shared], cells], axis=1, ignore_index=True).duplicated()]
    if len(repeats):
        cause = f"Rows that repeat another in every column are left out ({len(repeats):,} of them)."
        warn_at(path, repeats[0], cause, "")
    return table.drop(repeats)


def _without_total(table: pd.DataFrame, required: Sequence[str]) -> pd.DataFrame:
    if len(table):
        last = table.iloc[-1]
        if any(map(_TOTAL.fullmatch, last)) and not all(last[list(required)]):
            return table.iloc[:-1]
    return table


def _warn_of_lost_values(path: Path, table: pd.DataFrame) -> None:
    for column, cells in table.items():
        if len(lost := cells[cells.isin(_LOST_VALUES)]):
            cause = f"Column {column!r} has {lost.iloc[0]} where a value was lost."
            warn_at(path, lost.index[0], cause, "Write the value there as text.")
