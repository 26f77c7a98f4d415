"""Reading the file of submissions that a recruiter gives the researcher."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from protostudy.errors import UserError
from protostudy.helpers.files import read_text
from protostudy.helpers.tables import read_table
from study.recruiters.base import without_spaces

SubmissionState = Literal[
    "waiting", "approved", "screened_out", "rejected", "unsubmitted", "unknown"
]

_STATES: dict[str, SubmissionState] = {
    "approved": "approved",
    "submitted": "waiting",
    "awaitingreview": "waiting",
    "screenedout": "screened_out",
    "rejected": "rejected",
    "returned": "unsubmitted",
    "timedout": "unsubmitted",
    "active": "unsubmitted",
    "reserved": "unsubmitted",
}
# Each layout's worker, submission and status columns, and one more that it needs.
_COLUMNS = {
    "mturk": ["WorkerId", "AssignmentId", "AssignmentStatus", "HITId"],
    "prolific": ["Participant id", "Submission id", "Status", "Completion code"],
}
_OLDER_NAMES = {
    "Submission id": ["Submission id", "session_id"],
    "Completion code": ["Completion code", "entered_code"],
}
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    worker: str
    id: str
    status: str
    code: str
    """What the worker entered. On MTurk that is every answer field, whatever it is called."""
    line: int = field(compare=False)

    @property
    def state(self) -> SubmissionState:
        return _STATES.get(_letters(self.status), "unknown")


@dataclass(frozen=True)
class Submissions:
    path: Path
    recruiter: str
    rows: list[Submission]
    table: pd.DataFrame
    """One row a submission, indexed by line. MTurk takes it back with all its columns."""


def read_submissions(path: Path) -> Submissions:
    """Read MTurk's batch results, or a Prolific export of either layout."""
    recruiter = _recruiter(path)
    worker, submission, status, _ = columns = _COLUMNS[recruiter]
    if recruiter == "mturk":
        table = read_table(path, columns, ["Reward", "Approve", "Reject"], keep_others=True)
        codes, as_stored = _answers(table, path), str.upper
    else:
        table = read_table(path, columns, aliases=_OLDER_NAMES)
        codes, as_stored = table["Completion code"].tolist(), str.lower
    _refuse_damaged_ids(table, [worker, submission], path)
    rows: dict[str, Submission] = {}
    for line, who, which, state, code in zip(
        table.index, table[worker], table[submission], table[status], codes, strict=True
    ):
        ids = (as_stored(without_spaces(written)) for written in (who, which))
        row = Submission(next(ids), next(ids), state, code, line)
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
    return Submissions(path, recruiter, list(rows.values()), once)


def _recruiter(path: Path) -> str:
    """The layout with the most column names near the top, so that a missing one can be named."""
    top = _letters(read_text(path)[:20_000])

    def found(recruiter: str) -> int:
        spellings = (_OLDER_NAMES.get(column, [column]) for column in _COLUMNS[recruiter])
        return sum(any(_letters(name) in top for name in names) for names in spellings)

    if found(recruiter := max(_COLUMNS, key=found)) < 2:
        raise UserError(
            "This is neither MTurk's batch results nor a Prolific export.",
            file=path,
            remedy="Give the CSV as it was downloaded. Other recruiters need no --submissions.",
        )
    return recruiter


def _answers(table: pd.DataFrame, path: Path) -> list[str]:
    answers = table.loc[:, [_letters(column).startswith("answer") for column in table.columns]]
    if answers.columns.empty:
        raise UserError(
            "There is no column for the code, such as 'Answer.code' or 'Answer.surveycode'.",
            file=path,
            remedy="Download the batch's results again, and keep every column.",
        )
    return [" ".join(filter(None, cells)) for cells in answers.to_numpy()]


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


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.casefold())
