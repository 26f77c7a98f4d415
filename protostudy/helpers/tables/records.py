"""Parquet and JSON Lines, which name their columns and type their cells."""

import io
import json
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from protostudy.errors import UserError
from protostudy.helpers.files import check_file, check_size
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.rows import NAMES, Rows, as_text, check_cell_count, decode, is_blank

_ROWS_AT_ONCE = 256


def read_parquet(path: Path) -> Rows:
    check_file(path)
    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            check_cell_count(path, about.num_rows * about.num_columns)
            groups = map(about.row_group, range(about.num_row_groups))
            check_size(path, sum(group.total_byte_size for group in groups))
            rows: list[list[str]] = []
            size = 0
            # A repeated value is stored once, so the stated size is only a lower bound.
            for batch in file.iter_batches(_ROWS_AT_ONCE):
                columns = [list(map(as_text, column.to_pylist())) for column in batch.columns]
                check_size(path, size := size + sum(sum(map(len, cells)) for cells in columns))
                rows += map(list, zip(*columns, strict=True))
            names = file.schema_arrow.names
    except (pa.ArrowException, OSError, ValueError):
        cause = "This is not a whole Parquet file."
        raise UserError(cause, file=path, remedy="Write or download it again.") from None
    return _named(names, dict(enumerate(rows, start=1)))


def read_json_lines(path: Path, options: TableOptions) -> Rows:
    records: dict[int, dict[str, str]] = {}
    for line, text in enumerate(io.StringIO(decode(path, options), newline=""), start=1):
        if text := text.lstrip("\ufeff").strip():
            records[line] = _record(text, path, line)
    names = list(dict.fromkeys(name for record in records.values() for name in record))
    check_cell_count(path, len(names) * len(records))
    return _named(names, {n: [row.get(name, "") for name in names] for n, row in records.items()})


def _record(text: str, path: Path, line: int) -> dict[str, str]:
    try:
        if isinstance(found := json.loads(text), dict):
            record = {name: as_text(value) for name, value in found.items()}
            "".join([*record, *record.values()]).encode()  # JSON can hold half a character.
            return record
        fault = "it has no braces around it"
    except json.JSONDecodeError as error:
        fault = f"{error.msg.removesuffix(' at').lower()} at character {error.pos + 1}"
    except (ValueError, RecursionError) as error:
        fault = str(error)
    raise UserError(
        f"The line is not a JSON object: {fault}.",
        file=path,
        place=f"line {line}",
        remedy='Write each row on one line, like {"text": "Fine.", "label": "good"}.',
    )


def _named(names: list[str], rows: Rows) -> Rows:
    return {line: cells for line, cells in ({NAMES: names} | rows).items() if not is_blank(cells)}
