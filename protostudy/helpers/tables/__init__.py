"""Tables: those that people and their tools save, and those that Protostudy writes.

To take a table, declare its `Columns` and call `read_table` with the user's `TableOptions`.
"""

import csv

from protostudy.helpers.limits import MAX_FILE_MIB
from protostudy.helpers.tables.columns import Columns, MissingColumnsError
from protostudy.helpers.tables.missing import blank_missing, how_to_fill, settle_truths
from protostudy.helpers.tables.numbers import (
    MISSING,
    as_number,
    read_numbers,
    refuse_garbled_amounts,
)
from protostudy.helpers.tables.reading import SUFFIXES, read_table, refuse_second_header
from protostudy.helpers.tables.written import read_written_table, write_table

# A cell may be as long as a file. The csv module has this one limit for the whole process.
csv.field_size_limit(max(csv.field_size_limit(), MAX_FILE_MIB * 2**20))

__all__ = [
    "MISSING",
    "SUFFIXES",
    "Columns",
    "MissingColumnsError",
    "as_number",
    "blank_missing",
    "how_to_fill",
    "read_numbers",
    "read_table",
    "read_written_table",
    "refuse_garbled_amounts",
    "refuse_second_header",
    "settle_truths",
    "write_table",
]
