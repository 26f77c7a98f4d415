"""The recruiters that a study accepts, and which of them sent a link."""

from typing import Self

from pydantic import model_validator

from protostudy.helpers.schema import Settings
from study.recruiters.base import BadLinkError, Query, Recruiter
from study.recruiters.connect import Connect
from study.recruiters.generic import Generic
from study.recruiters.link import Link
from study.recruiters.mturk import MTurk
from study.recruiters.prolific import Prolific
from study.recruiters.sona import Sona


class Recruiters(Settings):
    """The study accepts each recruiter that has a table here. By default, `link` and `mturk`."""

    link: Link | None = None
    mturk: MTurk | None = None
    prolific: Prolific | None = None
    connect: Connect | None = None
    sona: Sona | None = None
    generic: Generic | None = None

    @model_validator(mode="after")
    def _some_recruiter(self) -> Self:
        if not self.accepted():
            raise ValueError("Nobody could take part. Add a table such as [recruiters.link].")
        return self

    def accepted(self) -> dict[str, Recruiter]:
        return {name: recruiter for name, recruiter in self if recruiter is not None}

    def sender(self, query: Query) -> str:
        """The name of the recruiter that sent this link."""
        # A worker from a recruiter that is switched off could not be paid, so is told at once.
        known = self.accepted() | {
            name: recruiter for name, recruiter in _KNOWN.items() if name not in self.accepted()
        }
        senders = (name for name, recruiter in known.items() if recruiter.sent(query))
        # A recruiter that was given the plain link adds its parameters, and wants its people back.
        named = query.get("via") or None
        name = next(senders, named) if named in (None, "link") else named
        if name is None:
            return "link" if self.link else next(iter(self.accepted()))
        if name not in self.accepted():
            raise BadLinkError("wrong_recruiter")
        return name


DEFAULT_RECRUITERS = Recruiters(link=Link(), mturk=MTurk())
_KNOWN = Recruiters(mturk=MTurk(), prolific=Prolific(), connect=Connect(), sona=Sona()).accepted()
