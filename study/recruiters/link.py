"""A plain link, which ends with a code of the participant's own."""

from study.recruiters.base import Arrival, Ending, Exit, Query, Recruiter, read_optional_id


class Link(Recruiter):
    """A plain link. Add `id=…` to it so that a person takes part once and can resume."""

    rank = 0  # First, so that it takes the links that name no recruiter.
    by_default = True
    plain = True
    private_ids = True

    def sent(self, query: Query) -> bool:
        # It has no parameter of its own: it takes the links that no other recruiter sent.
        return False

    def arrive(self, query: Query) -> Arrival:
        return Arrival(worker=read_optional_id(query, "id"))

    def leave(self, ending: Ending, arrival: Arrival, personal_code: str | None) -> Exit:
        return Exit(code=personal_code, give_back=not personal_code)

    def links(self, entry: str) -> dict[str, str]:
        return {"Send this to participants": entry}
