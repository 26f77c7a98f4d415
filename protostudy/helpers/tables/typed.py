"""Parquet and JSON, which name their columns and type their cells."""

from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from protostudy.errors import UserError
from protostudy.helpers.files import check_file
from protostudy.helpers.limits import MAX_TEXT_CELLS, check_size
from protostudy.helpers.parsing import parse_json
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.rows import NAMES, Rows, as_text, decode, is_blank
from protostudy.helpers.tables.size import check_cells, check_shape, split_lines

_ROWS_AT_ONCE, _BYTES_AT_ONCE = 256, 2**28


def read_parquet(path: Path) -> Rows:
    check_file(path)
    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            check_shape(path, about.num_rows, about.num_columns)
            groups = list(map(about.row_group, range(about.num_row_groups)))
            check_size(path, sum(group.total_byte_size for group in groups))
            chunks = [group.column(n) for group in groups for n in range(about.num_columns)]
            check_cells(path, sum(chunk.num_values for chunk in chunks), MAX_TEXT_CELLS)
            rows: list[list[str]] = []
            size = 0
            # A repeated value is stored once, so each row may be as large as its whole group.
            largest = max([1, *(group.total_byte_size for group in groups)])
            for batch in file.iter_batches(min(_ROWS_AT_ONCE, _BYTES_AT_ONCE // largest + 1)):
                columns = [list(map(as_text, column.to_pylist())) for column in batch.columns]
                check_size(path, size := size + sum(sum(map(len, cells)) for cells in columns))
                rows += map(list, zip(*columns, strict=True))
            names = file.schema_arrow.names
    except (pa.ArrowException, OSError, ValueError):
        cause = "This is not a whole Parquet file."
        raise UserError(cause, file=path, remedy="Write or download it again.") from None
    return _named(names, dict(enumerate(rows, start=1)))


def read_json(path: Path, options: TableOptions) -> Rows:
    """An object on each line, or one list of objects, which then count as lines."""
    whole = decode(path, options).lstrip("\ufeff")
    if path.suffix.lower() == ".json" and whole.lstrip().startswith("["):
        objects = dict(enumerate(_objects(whole, path), start=1))
    else:
        lines = enumerate((text.lstrip("\ufeff").strip() for text in split_lines(path, whole)), 1)
        objects = {line: _object(text, path, line) for line, text in lines if text}
    names = list(dict.fromkeys(name for row in objects.values() for name in row))
    check_shape(path, len(objects), len(names))
    return _named(names, {n: [row.get(name, "") for name in names] for n, row in objects.items()})


def _objects(text: str, path: Path) -> list[dict[str, str]]:
    try:
        found = parse_json(text)
        if isinstance(found, list) and all(isinstance(row, dict) for row in found):
            return [{name: as_text(value) for name, value in row.items()} for row in found]
        fault = "something in it has no braces around it"
    except ValueError as error:
        fault = str(error)
    remedy = 'Write it like [{"text": "Fine.", "label": "good"}].'
    raise UserError(f"This is not a list of JSON objects: {fault}.", file=path, remedy=remedy)


def _object(text: str, path: Path, line: int) -> dict[str, str]:
    try:
        if isinstance(found := parse_json(text), dict):
            return {name: as_text(value) for name, value in found.items()}
        fault = "it has no braces around it"
    except ValueError as error:
        fault = str(error).replace("line 1 column", "character")
    raise UserError(
        f"The line is not a JSON object: {fault}.",
        file=path,
        place=f"line {line}",
        remedy='Write each row on one line, like {"text": "Fine.", "label": "good"}.',
    )


def _named(names: list[str], rows: Rows) -> Rows:
    return {line: cells for line, cells in ({NAMES: names} | rows).items() if not is_blank(cells)}
