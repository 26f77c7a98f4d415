"""Pausing and stopping a study on Prolific, and saying so when that fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy.exc import SQLAlchemyError

from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from study.definition.settings import read_settings
from study.prolific.api import Api, RemoteStudy, open_api
from study.prolific.connection import ProlificError, has_token
from study.prolific.standing import note_halt
from study.recruiters.prolific import Prolific
from study.storage.connection import UnusableDatabaseError, unusable_database
from study.storage.listings import Listing, listings_of

STILL_RECRUITING = "If the study was active on Prolific, it is still recruiting there."


def halt(api: Api, listing: Listing, remote: RemoteStudy, *, for_good: bool) -> RemoteStudy:
    """Only closing stops a study, since Prolific's help pages call that final."""
    if for_good or remote.status == "ACTIVE":
        note_halt(listing, "stopped" if for_good else "paused")
    if remote.status == "SCHEDULED":
        remote = api.transition(remote.id, "CANCEL_PUBLISH", "SCHEDULED")
    elif for_good:
        remote = api.transition(remote.id, "STOP", "ACTIVE", "PAUSED")
    elif remote.status == "ACTIVE":
        remote = api.transition(remote.id, "PAUSE", "ACTIVE")
    if remote.is_recruiting:
        raise ProlificError(f"Prolific could not be halted, since it is {remote.status}.")
    return remote


def follow_halt(name: str, *, for_good: bool) -> str | None:
    """Pause or stop on Prolific a study that admits nobody from there. Says what came of it."""
    if not (listings := listings_of(name, Prolific.name)):
        if _accepts_prolific(name):
            return f"Prolific was not told, since no command made its study. {STILL_RECRUITING}"
        return None
    if not has_token():
        cause = "Prolific was not told, since PROLIFIC_TOKEN is not set here."
        return f"{cause} {STILL_RECRUITING} {_remedy(name)}"
    try:
        with open_api() as api:
            remote = halt(api, listings[-1], api.study(listings[-1].reference), for_good=for_good)
    except UserError as error:
        raise still_recruiting(name, error) from None
    return f"On Prolific it is {remote.status}."


@contextmanager
def may_still_recruit(name: str) -> Iterator[None]:
    """Without the database, only the study's files can tell whether it is on Prolific."""
    try:
        yield
    except (SQLAlchemyError, UnusableDatabaseError) as error:
        if not _accepts_prolific(name, if_unknown=True):
            raise
        failure = error if isinstance(error, UserError) else unusable_database(error)
        raise still_recruiting(name, failure) from None


def still_recruiting(name: str, error: UserError) -> UserError:
    cause = f"{error} {STILL_RECRUITING}"
    return UserError(cause, remedy=f"You can pause {name!r} on Prolific's site.")


def _remedy(name: str) -> str:
    return f"Run `protostudy prolific sync {name}` with the token, or pause it on Prolific's site."


def _accepts_prolific(name: str, *, if_unknown: bool = False) -> bool:
    with suppress(UserError, OSError):
        return Prolific.name in read_settings(StudyFolder.named(name)).recruiters.accepted()
    return if_unknown
