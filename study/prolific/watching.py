"""Syncing again and again, through outages of Prolific and of the database."""

import time
from collections.abc import Callable, Iterator

from sqlalchemy.exc import SQLAlchemyError

from protostudy.errors import UserError
from study.prolific.api import Api, open_api
from study.prolific.connection import ProlificError
from study.prolific.halting import STILL_RECRUITING, still_recruiting
from study.prolific.recruiting import sync
from study.storage.connection import unusable_database
from study.storage.tables import db

_LASTING = (401, 403, 404)


def watch_study(name: str, every: float | None, warn: Callable[[str], None]) -> Iterator[list[str]]:
    """Yield what there is to say, whenever it changes. Without `every`, sync only once."""
    try:
        with open_api() as api:
            yield from _watch(api, name, every, warn)
    except UserError as error:
        raise still_recruiting(name, error) from None
    except KeyboardInterrupt:
        warn(f"Nothing keeps Prolific in step now. {STILL_RECRUITING}")
        raise


def _watch(
    api: Api, name: str, every: float | None, warn: Callable[[str], None]
) -> Iterator[list[str]]:
    told: list[str] = []
    while True:
        try:
            progress = sync(api, name)
        except (ProlificError, SQLAlchemyError) as error:
            db.session.remove()
            failure = error if isinstance(error, UserError) else unusable_database(error)
            if not every or getattr(error, "status", None) in _LASTING:
                raise failure from None
            warn(f"{failure.cause} {STILL_RECRUITING} Trying again.")
            told = []
        else:
            if progress.lines != told:
                yield (told := progress.lines)
            if progress.done or not every:
                return
        time.sleep(every)
