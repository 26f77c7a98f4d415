"""Splitting a wide table into panels that each fit a sheet of A4. Paper does not scroll."""

import re
from itertools import groupby

from markupsafe import Markup
from rich.cells import cell_len

from analysis.report.table import Cell, Table
from protostudy.helpers.text import in_reading_order

_PAGE, _PADDING = 100, 1.6
"""In digits of a wide font. In the widest, the browser shrinks a full page by a few per cent."""
_LONGEST_WORD, _SHORTEST_LINE = 28, 16
_LETTER, _SMALL = 0.9, 0.85


def panels(table: Table, first_width: int = 0) -> list[Table]:
    """Columns under one group's heading stay together, if they can. `first_width` is for a first
    column that the page fills with more than its cells."""
    widths = [_width(table, column) for column in range(len(table.header))]
    widths[0] = max(widths[0], first_width)
    heads, room = range(table.heads), _PAGE - sum(widths[: table.heads])
    blocks = [
        columns
        for block in _blocks(table)
        for columns in ([block] if sum(widths[c] for c in block) <= room else [[c] for c in block])
    ]

    def filled(width: float) -> list[list[int]]:
        found: list[list[int]] = [[]]
        for columns in blocks:
            if found[-1] and sum(widths[c] for c in (*found[-1], *columns)) > width:
                found.append([])
            found[-1] += columns
        return found

    # Panels of like width read better than full ones and a remnant.
    while (
        not (table.groups or first_width)
        and room > 1
        and 1 < len(filled(room - 1)) == len(filled(room))
    ):
        room -= 1
    return [table.part(None, [*heads, *columns]) for columns in filled(room)]


def breakable(text: str) -> Markup:
    """A word too long for any column may break, after an underscore or the like if it has one."""
    return Markup("").join(
        Markup("<wbr>").join(_pieces(word)) for word in re.split(r"(\s+)", in_reading_order(text))
    )


def _pieces(word: str) -> list[str]:
    if cell_len(word) <= _LONGEST_WORD:
        return [word]
    return re.findall(r"[^_/.-]{1,20}[_/.-]?|[_/.-]", word)


def _blocks(table: Table) -> list[list[int]]:
    def group(column: int) -> str | int:
        return (table.groups[column] if table.groups else "") or column

    blocks = [list(own) for _, own in groupby(range(table.heads, len(table.header)), group)]
    # A difference belongs with the first test of it, and not in a panel by itself.
    while len(blocks) > 1 and any(table.groups) and not table.groups[blocks[0][-1]]:
        blocks[:2] = [blocks[0] + blocks[1]]
    return blocks


def _width(table: Table, column: int) -> float:
    def of(cell: str | Cell) -> float:
        if isinstance(cell, str):
            return max(_longest_word(cell), min(cell_len(cell), _SHORTEST_LINE))
        return max(len(cell.text), _SMALL * len(cell.bounds_text))

    cells = (_LETTER * of(row[column]) for row in table.rows)
    return max([_longest_word(table.header[column]), *cells]) + _PADDING


def _longest_word(text: str) -> int:
    return max((cell_len(piece) for word in text.split() for piece in _pieces(word)), default=0)
