"""Prolific."""

from typing import Self
from urllib.parse import urlencode

from pydantic import model_validator

from protostudy.helpers.money import Money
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

_SITE = "https://app.prolific.com"
_PARAMETERS = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


class Prolific(Recruiter):
    """Prolific. Its `early` exits are completion codes."""

    title = "Prolific"
    minimum_hourly = (Money.parse("8 USD"), Money.parse("6 GBP"))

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

    def missing(self) -> list[str]:
        return [] if self.completion_code else ["completion_code"]
