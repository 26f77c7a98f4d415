"""Prolific."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

import pandas as pd
from pydantic import model_validator

from protostudy.helpers.money import Money
from protostudy.helpers.tables import Columns
from study.recruiters.base import (
    Arrival,
    EarlyExits,
    Ending,
    Exit,
    Query,
    Recruiter,
    read_id,
    read_optional_id,
)
from study.recruiters.payout import Files, Payout, Submissions, Transfer

_SITE = "https://app.prolific.com"
_PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


class BulkLists(Payout):
    """Prolific's export comes in, and lists to paste into its bulk actions go back."""

    file_name = "a Prolific export"
    columns = Columns(
        "submissions",
        ["Participant id", "Submission id", "Status", "Completion code"],
        aliases={
            "Submission id": ["Submission id", "session_id"],
            "Completion code": ["Completion code", "entered_code"],
        },
    )
    states = {
        "awaitingreview": "waiting",
        "submitted": "waiting",
        "approved": "approved",
        "screenedout": "screened_out",
        "rejected": "rejected",
        "returned": "unsubmitted",
        "timedout": "unsubmitted",
        "active": "unsubmitted",
        "reserved": "unsubmitted",
    }
    purposes = {
        "prolific-approve.txt": "paste it into Prolific's bulk approval",
        "prolific-bonus.txt": "paste it into Prolific's bulk bonus payment, once",
        "prolific-pilot-approve.txt": "paste it into the pilot's bulk approval",
        "prolific-pilot-bonus.txt": "paste it into the pilot's bulk bonus payment, once",
    }

    def codes(self, table: pd.DataFrame, path: Path) -> list[str]:
        return table["Completion code"].tolist()

    def as_stored(self, written: str) -> str:
        return written.lower()

    def write(self, transfers: Sequence[Transfer], file: Submissions | None) -> Files:
        files: Files = {}
        # Prolific takes lists study by study, and there a pilot is a study of its own.
        for mode, prefix in {"live": "prolific", "pilot": "prolific-pilot"}.items():
            listed = [each for each in transfers if each.mode == mode and each.worker]
            files[f"{prefix}-approve.txt"] = "".join(f"{t.worker}\n" for t in listed if t.approve)
            files[f"{prefix}-bonus.txt"] = _bonus_list(listed)
        return files


def _bonus_list(transfers: Sequence[Transfer]) -> str:
    """In pounds or dollars. Elsewhere Prolific counts in cents, but here `150` pays 150.00."""
    sums: defaultdict[str, Decimal] = defaultdict(Decimal)
    for transfer in transfers:
        for bonus in transfer.bonuses:
            sums[transfer.worker] += bonus.amount
    return "".join(f"{worker},{amount:.2f}\n" for worker, amount in sums.items())


class Prolific(Recruiter):
    """Prolific. Its `early` exits are completion codes."""

    rank = 2
    title = "Prolific"
    fee_percent = Decimal("33.3")
    currencies = ("USD", "GBP")
    minimum_hourly = (Money.parse("8 USD"), Money.parse("6 GBP"))
    fewest_quiz_tries = 2
    payout = BulkLists()

    completion_code: str | None = None
    """The code for a full completion, from the study's page on Prolific."""
    early: EarlyExits = EarlyExits()

    @model_validator(mode="after")
    def _only_finishers_complete(self) -> Self:
        for code in (self.completion_code or "", *self.early.given().values()):
            if "://" in code:
                raise ValueError(f"{code!r} is an address. Give only the code, which follows cc=.")
        self.early.refuse_reuse_of(self.completion_code)
        return self

    def sent(self, query: Query) -> bool:
        return "PROLIFIC_PID" in query

    def arrive(self, query: Query) -> Arrival:
        worker = read_id(query, "PROLIFIC_PID").lower()
        return Arrival(worker, read_optional_id(query, "SESSION_ID"))

    def leave(self, ending: Ending, arrival: Arrival, personal_code: str | None) -> Exit:
        code = self.completion_code if ending == "finished" else self.early.of(ending)
        if code:
            return Exit(f"{_SITE}/submissions/complete?{urlencode({'cc': code})}", code)
        # A code that has to be typed must not be whisked away by the automatic return.
        return Exit(code=personal_code) if ending == "finished" else Exit(_SITE, give_back=True)

    def links(self, entry: str) -> dict[str, str]:
        return {"The study URL, with ids recorded by URL parameters": f"{entry}&{_PARAMETERS}"}

    def shared_code(self) -> str | None:
        return self.completion_code

    def missing(self) -> list[str]:
        return [] if self.completion_code else ["completion_code"]
