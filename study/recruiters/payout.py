"""The interface for paying through a recruiter: its file of submissions in, and its lists out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd

from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from protostudy.helpers.tables import Columns

SubmissionState = Literal[
    "waiting", "approved", "screened_out", "rejected", "unsubmitted", "unknown"
]
Files = dict[str, pd.DataFrame | str]


@dataclass(frozen=True)
class Submission:
    worker: str
    id: str
    status: str
    """As the file words it."""
    state: SubmissionState
    code: str
    """What the worker entered."""
    line: int = field(compare=False)


@dataclass(frozen=True)
class Submissions:
    path: Path
    recruiter: str
    rows: list[Submission]
    table: pd.DataFrame
    """One row a submission, indexed by line."""


@dataclass(frozen=True)
class Transfer:
    """What one person is to get through the recruiter."""

    worker: str
    submission: str
    mode: Mode
    reward: Money | None
    """The reward that the ledger does not have yet."""
    approve: bool
    """Whether that reward has still to be paid, by approving the submission."""
    bonuses: Sequence[Money]


class Payout(ABC):
    file_name: ClassVar[str]
    """What researchers know its file of submissions as."""
    columns: ClassVar[Columns]
    """The first three that it requires are the worker, the submission and its status."""
    states: ClassVar[Mapping[str, SubmissionState]]
    """By the `letters` of each status."""
    purposes: ClassVar[Mapping[str, str]]
    """Each file that `write` can give, and what to do with it."""

    @abstractmethod
    def codes(self, table: pd.DataFrame, path: Path) -> list[str]:
        """The code that was entered in each row of the file."""

    @abstractmethod
    def as_stored(self, written: str) -> str:
        """An id from the file, in the form that `Recruiter.arrive` gives it."""

    @abstractmethod
    def write(self, transfers: Sequence[Transfer], file: Submissions | None) -> Files:
        """The lists that the recruiter takes. Empty ones are dropped."""

    def warnings(self, transfers: Sequence[Transfer], file: Submissions) -> Iterator[str]:
        yield from ()


def letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.casefold())
