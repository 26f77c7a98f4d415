"""The column `format`, of items or of explanations."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd

from model.data.stimuli import Problems
from protostudy.errors import UserError, suggest
from protostudy.helpers.cli import warn
from protostudy.helpers.formats import Format
from protostudy.helpers.full_markdown import holds_code_or_maths
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.missing import blank_missing

FORMATS = get_args(Format)


def settle_formats(
    table: pd.DataFrame,
    columns: Sequence[str],
    stated: str | None,
    options: TableOptions,
    problems: Problems,
) -> None:
    """Give the rows without a format the `stated` one. It is about the texts in these columns."""
    if stated and stated.casefold() not in FORMATS:
        cause = f"There is no format {stated!r}."
        raise UserError(cause, place="--format", remedy=suggest(stated, FORMATS))
    blank_missing(table, ["format"], problems.file, options)
    formats = table["format"].replace("", stated or "").str.casefold()
    known = formats.isin(["", *FORMATS])
    for line, name in formats[~known].head(1).items():
        remedy = f"{suggest(name, FORMATS)} {options.how_to_skip('format')}"
        problems.at(line, f"There is no format {name!r:.60}.", remedy)
    table["format"] = formats.where(known, "text")
    unstated = table.loc[formats == "", list(columns)]
    if len(lines := unstated.index[unstated.map(holds_code_or_maths).any(axis="columns")]):
        warn(
            f"{problems.file}: Texts without a format have code or maths: {len(lines):,}, from "
            f"line {lines[0]}. To colour the code and draw the maths, add --format markdown."
        )
