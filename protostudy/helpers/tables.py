"""The one reader and writer of tables, for files as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.files import read_text

_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_FORMULA = re.compile(r"'*(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])")
_FOOTER = re.compile(r"```\w*|(grand )?totals?:?", re.IGNORECASE)

Aliases = Mapping[str, Sequence[str]]


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    aliases: Aliases | None = None,
    keep_others: bool = False,
) -> pd.DataFrame:
    """Read the named columns as trimmed text, indexed by the line on which each row starts.

    The header is the first row that names every required column, in any letter case and under
    any separator. `aliases` gives a column's other names, which win over its own. Absent optional
    columns stay absent.
    """
    lines = io.StringIO(read_text(path)).readlines()
    names = {
        column: [*(aliases or {}).get(column, ()), column] for column in [*required, *optional]
    }
    separator, header_line, header = _find_header(path, lines, required, names)
    columns = _name_columns(path, header_line, header, names, keep_others)
    rows: dict[int, list[str]] = {}
    for line, cells in _rows(path, lines, separator, header_line):
        if any(cells[len(header) :]):
            raise UserError(
                f"The row has {len(cells)} cells and the header has {len(header)}.",
                file=path,
                place=f"line {line}",
                remedy=f"Put double quotes around any cell that contains {separator!r}.",
            )
        cells += [""] * (len(header) - len(cells))
        rows[line] = [cells[index] for index in columns]
    table = pd.DataFrame(list(rows.values()), list(rows), list(columns.values()), dtype=str)
    return _without_footer(table.rename_axis("line"), required)


def read_as_written(path: Path, required: Sequence[str], column: str) -> dict[int, str]:
    """A column of `read_table` by line, with the spaces and line ends that it tidies away."""
    lines = io.StringIO(read_text(path, newline=""), newline="").readlines()
    names = {name: [name] for name in (*required, column)}
    separator, header_line, header = _find_header(path, lines, required, names)
    if _key(column) not in (keys := list(map(_key, header))):
        return {}
    if (index := keys.index(_key(column))) and f"{separator} " in lines[header_line - 1]:
        raise UserError(
            f"Spaces follow the separators, so it is unclear where each {column} starts.",
            file=path,
            place=f"line {header_line}",
            remedy="Save the table without them.",
        )
    written = {}
    for line, cells in _rows(path, lines, separator, header_line):
        cells += [""] * (index + 1 - len(cells))
        written[line] = cells[index]
        for skip in (True, False):
            # Keeping a space before an opening quote gives other cells, or none.
            rest = map(lines.__getitem__, range(line - 1, len(lines)))
            with suppress(csv.Error, IndexError):
                cell = next(csv.reader(rest, delimiter=separator, skipinitialspace=skip))[index]
                written[line] = cell if cell.strip() == cells[index] else written[line]
    return written


def read_numbers(table: pd.DataFrame, column: str, path: Path) -> "pd.Series[float]":
    """A column from `read_table` as numbers, NaN where empty. A decimal comma is understood."""
    cells = table[column].str.normalize("NFKC").str.replace("−", "-")
    # In 1,234 the comma may group thousands, so that form is left to fail below.
    grouped = cells.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")
    cells = cells.where(grouped, cells.str.replace(",", "."))
    missing = cells.str.casefold().isin(["", "na", "n/a", "nan", "null"])
    numbers = cells.where(cells.str.fullmatch(_NUMBER)).astype(float)
    if len(bad := table[~missing & ~numbers.abs().lt(math.inf)]):
        raise UserError(
            f"{bad[column].iloc[0]!r} in column {column!r} is not a plain number.",
            file=path,
            place=f"line {bad.index[0]}",
            remedy="Write it like 1234.5, with no unit or thousands separator.",
        )
    return numbers


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write CSV in which no cell can run as a spreadsheet formula."""
    safe = table.map(_defuse).rename(columns=_defuse)
    safe.to_csv(path, index=False, lineterminator="\r\n")


def read_written_table(path: Path, required: Sequence[str]) -> pd.DataFrame:
    """Read back what `write_table` wrote, with every cell's original text."""
    table = read_table(path, required, keep_others=True)
    return table.map(_restore).rename(columns=_restore).astype(str)


def _defuse(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell


def _restore(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _defuse(cell[1:]) == cell else cell


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "", name).casefold()


def _rows(
    path: Path, lines: list[str], separator: str, after: int
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[after:], delimiter=separator, skipinitialspace=True)
    start = after
    try:
        for row in reader:
            end = after + reader.line_num
            if end > start + 1:
                # A stray quote would swallow the rows below it, so long rows are read strictly.
                strict = csv.reader(lines[start:end], reader.dialect, strict=True)
                next(strict)
            if any(cells := [cell.strip() for cell in row]):
                yield start + 1, cells
            start = end
    except csv.Error as error:
        raise UserError(
            f"The row cannot be read ({error}).",
            file=path,
            place=f"line {start + 1}",
            remedy='Close its double quote, or write "" for a quote inside a quoted cell.',
        ) from None


def _find_header(
    path: Path, lines: list[str], required: Sequence[str], names: Aliases
) -> tuple[str, int, list[str]]:
    candidates = [
        (separator, number, [cell.strip() for cell in cells])
        for number, line in enumerate(lines[:_LINES_ABOVE_HEADER], start=1)
        for separator in _SEPARATORS
        for cells in csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
        if line.strip()
    ]
    if not candidates:
        raise UserError("The file is empty.", file=path, remedy="Export or save it again.")

    def absent(header: list[str]) -> list[str]:
        keys = set(map(_key, header))
        return [column for column in required if keys.isdisjoint(map(_key, names[column]))]

    fewest = min(len(absent(header)) for _, _, header in candidates)
    closest = [found for found in candidates if len(absent(found[2])) == fewest]
    separator, number, header = min(closest, key=lambda found: (found[1], -len(found[2])))
    if missing := absent(header):
        raise UserError(
            f"There is no column named {' or '.join(repr(names[c][0]) for c in missing)}.",
            file=path,
            place=f"line {number}",
            remedy=f"The header has {', '.join(repr(cell[:40]) for cell in header[:40])}. "
            "Add or rename a column.",
        )
    return separator, number, header


def _name_columns(
    path: Path, line: int, header: list[str], names: Aliases, keep_others: bool
) -> dict[int, str]:
    keys = list(map(_key, header))
    columns = {index: cell for index, cell in enumerate(header) if keep_others and cell}
    for column, spellings in names.items():
        key = next((key for key in map(_key, spellings) if key in keys), None)
        if key is None:
            continue
        if keys.count(key) > 1:
            raise UserError(
                f"Two columns are named {header[keys.index(key)]!r}.",
                file=path,
                place=f"line {line}",
                remedy="Remove or rename one.",
            )
        columns[keys.index(key)] = column
    return dict(sorted(columns.items()))


def _without_footer(table: pd.DataFrame, required: Sequence[str]) -> pd.DataFrame:
    """Drop a last row that only sums the others or closes a Markdown fence."""
    if len(table):
        last = table.iloc[-1]
        if any(map(_FOOTER.fullmatch, last)) and not all(last[list(required)]):
            return table.iloc[:-1]
    return table
