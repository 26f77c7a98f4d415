"""What the readers of every format have in common."""

import json
import math
from datetime import datetime, time
from pathlib import Path

from protostudy.errors import UserError
from protostudy.helpers.cli import warn
from protostudy.helpers.files import read_text
from protostudy.helpers.table_options import TableOptions

Rows = dict[int, list[str]]
"""Untrimmed cells, by the line on which each row starts. No row is blank."""

NAMES = 0
"""The line of the header, in a format that stores the columns' names apart from the rows."""
BYTES = "#BYTES!"
"""Stands for binary data, which is harmless in a column that nobody reads."""


def decode(path: Path, options: TableOptions) -> str:
    remedy = (
        f"Name its encoding, as with {options.how('encoding', 'cp1252')}. Excel's plain CSV is "
        "cp1252 in Western countries, and its 'Unicode Text' is utf-16."
    )
    return read_text(path, encoding=options.encoding, newline="", if_undecodable=remedy)


def as_text(value: object) -> str:
    """A typed cell as a CSV file would have it."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer() and abs(value) < 1e15:
            # One empty cell turns a column of whole numbers, such as labels, into floats.
            return str(int(value))
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case bytes():
            return BYTES
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=as_text)
        case _:
            return str(value)


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def warn_at(path: Path, line: object, cause: str, remedy: str) -> None:
    warn(UserError(cause, file=path, place=f"line {line}", remedy=remedy))
