"""Commands about one participant, who is known by their recruiter's id."""

import re
from typing import Annotated

import typer

from protostudy.errors import UserError
from protostudy.helpers.cli import StudyName, console
from study.commands.common import confirm, database

RecruiterId = Annotated[
    str, typer.Argument(help="Their id at the recruiter, their submission's, or their own code.")
]
RecruiterOption = Annotated[
    str | None, typer.Option(help="Where they came from, if two recruiters have this id.")
]


def withdraw(name: StudyName, recruiter_id: RecruiterId, recruiter: RecruiterOption = None) -> None:
    """Erase for good the answers of someone who asks for that. Their pay does not change."""
    from study.participation.journal import write_journal
    from study.participation.lookup import find_person
    from study.participation.withdrawal import erase_answers

    with database():
        for participant in find_person(name, recruiter_id, recruiter):
            erase_answers(participant)
            write_journal(name)
            console.print(f"Erased their {participant.mode} answers. Their pay does not change.")
    console.print("Write any earlier export, archive or report again, since it still has them.")


def exclude(
    name: StudyName,
    recruiter_id: RecruiterId,
    reason: Annotated[str, typer.Option(help="It is published with the results, so name nobody.")],
    restore: Annotated[
        bool, typer.Option("--restore", help="Count their answers again instead.")
    ] = False,
    recruiter: RecruiterOption = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask before restoring someone who returned it.")
    ] = False,
) -> None:
    """Leave someone who has finished out of the analysis, or restore them."""
    from study.participation.exclusion import overrule
    from study.participation.lookup import find_person
    from study.participation.reasons import read_reason

    reason = read_reason(reason)
    with database():
        found = find_person(name, recruiter_id, recruiter)
        participant = next((each for each in found if each.mode == "live"), found[0])
        worker = participant.identity.worker if participant.identity else recruiter_id
        if re.search(rf"\b{re.escape(worker)}\b", reason, re.IGNORECASE):
            cause = "This holds their id, and would be published."
            raise UserError(cause, place="--reason", remedy="Leave the id out.")
        if restore and participant.submission_status == "returned":
            confirm("They returned their submission, which withdraws consent. Restore them?", yes)
        overrule(participant, excluded=not restore, reason=reason)
    console.print(f"Their {participant.mode} answers are {'restored' if restore else 'excluded'}.")
