"""The interface for paying through a recruiter: its file of submissions in, and its lists out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Literal

import pandas as pd

from protostudy.formats.modes import Mode
from protostudy.helpers.money import Money
from protostudy.helpers.tables import Columns

SubmissionState = Literal[
    "working",
    "waiting",
    "approved",
    "partial",
    "screened_out",
    "rejected",
    "returned",
    "timed_out",
    "unknown",
]
PAID_STATES: tuple[SubmissionState, ...] = ("approved", "partial", "screened_out")
"""In these, the recruiter has paid something itself."""
Files = dict[str, pd.DataFrame | str]


@dataclass(frozen=True)
class Submission:
    worker: str
    id: str
    status: str
    """As the recruiter words it."""
    state: SubmissionState
    code: str
    """What the worker entered."""
    line: int = field(default=0, compare=False)
    deadline: str = field(default="", compare=False)
    """When the recruiter approves it by itself, if it is still waiting then."""
    pays: Money | None = None
    """What the recruiter has paid on it, or else pays on approval, where it says so."""
    return_requested: bool = False


@dataclass(frozen=True)
class Submissions:
    recruiter: str
    rows: list[Submission]


@dataclass(frozen=True)
class SubmissionsFile(Submissions):
    path: Path
    table: pd.DataFrame
    """One row a submission, indexed by line."""


@dataclass(frozen=True)
class Transfer:
    """What one person is to get through the recruiter."""

    worker: str
    submission: str
    mode: Mode
    approve: bool
    """Whether the submission has still to be approved."""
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
    def deadline(self, row: Mapping[str, str]) -> str:
        """When the recruiter approves the submission in this row by itself."""

    def approval_pays(self, row: Mapping[str, str]) -> Money | None:
        """What approving the submission in this row pays, if the file says."""
        return None

    @abstractmethod
    def write(self, transfers: Sequence[Transfer], file: SubmissionsFile | None) -> Files:
        """The lists that the recruiter takes. Empty ones are dropped."""

    def state(self, status: str) -> SubmissionState:
        return self.states.get(letters(status), "unknown")


def letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.casefold())
