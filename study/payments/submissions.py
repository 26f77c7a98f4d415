"""Reading the file of submissions that a recruiter gives the researcher."""

import re
from pathlib import Path
from typing import Any, cast

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.table_options import AS_USUAL, TableOptions
from protostudy.helpers.tables import MissingColumnsError, read_table
from study.recruiters import PAYOUTS
from study.recruiters.base import without_spaces
from study.recruiters.payout import Submission, SubmissionsFile

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


def read_submissions(path: Path, options: TableOptions = AS_USUAL) -> SubmissionsFile:
    recruiter, table = _read(path, options)
    payout = PAYOUTS[recruiter]
    worker, submission, status, *_ = payout.columns.required
    codes = payout.codes(table, path)
    _refuse_damaged_ids(table, [worker, submission], path)
    rows: dict[str, Submission] = {}
    for (line, cells), code in zip(table.iterrows(), codes, strict=True):
        written: dict[Any, str] = cells.to_dict()
        row = Submission(
            worker=payout.as_stored(without_spaces(written[worker])),
            id=payout.as_stored(without_spaces(written[submission])),
            status=written[status],
            state=(state := payout.state(written[status])),
            code=code,
            line=cast(int, line),
            deadline=payout.deadline(written) if state == "waiting" else "",
            pays=payout.approval_pays(written),
        )
        if (first := rows.setdefault(row.id, row)) != row:
            raise UserError(
                f"Submission {row.id} is also on line {first.line}, with other values.",
                file=path,
                place=f"line {line}",
                remedy="Download the file again, rather than joining two downloads.",
            )
    if not rows:
        remedy = "Download it again once someone has submitted."
        raise UserError("The file has no submissions.", file=path, remedy=remedy)
    once = table.loc[[row.line for row in rows.values()]]
    return SubmissionsFile(recruiter, list(rows.values()), path, once)


def _read(path: Path, options: TableOptions) -> tuple[str, pd.DataFrame]:
    """The recruiter whose columns the file has, and its table."""
    mapped = [name for name, p in PAYOUTS.items() if all(map(p.columns.find, options.columns))]
    refusals = []
    for recruiter in mapped or PAYOUTS:
        try:
            return recruiter, read_table(path, PAYOUTS[recruiter].columns, options)
        except MissingColumnsError as refusal:
            refusals.append(refusal)
    if (closest := max(refusals, key=lambda refusal: refusal.found)).found >= 2 or options.columns:
        raise closest
    raise UserError(
        f"This is neither {' nor '.join(payout.file_name for payout in PAYOUTS.values())}.",
        file=path,
        remedy="Give the file as it was downloaded. Other recruiters need no --submissions.",
    )


def _refuse_damaged_ids(table: pd.DataFrame, columns: list[str], path: Path) -> None:
    for column in columns:
        for line, cell in table[column].items():
            if not cell or _ROUNDED.fullmatch(cell):
                problem = f"is {cell!r}: a spreadsheet took it for a number" if cell else "is empty"
                raise UserError(
                    f"{column!r} {problem}.",
                    file=path,
                    place=f"line {line}",
                    remedy="Download the file again, and give it as it is.",
                )
