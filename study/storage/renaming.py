"""Noticing that a study's folder was renamed. The database knows a study by its name alone."""

from contextlib import suppress

from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.folders import StudyFolder, study_names
from study.definition.settings import read_settings
from study.storage.studies import load_snapshot
from study.storage.tables import Study, db


def new_name(study: Study) -> str | None:
    """Where an opened study's folder is gone: a folder with its title and tasks, never opened.

    A missing folder alone is no fault, since a server needs none for live participants.
    """
    if not study.snapshot or StudyFolder.named(study.name).path.exists():
        return None
    then = load_snapshot(study.snapshot).settings
    opened = set(db.session.scalars(select(Study.name).where(Study.snapshot.is_not(None))))
    for name in sorted(set(study_names()) - opened):
        with suppress(UserError, OSError):
            now = read_settings(StudyFolder.named(name))
            if (now.title, now.tasks) == (then.title, then.tasks):
                return name
    return None


def refuse_renamed(name: str, *, if_closed: bool = True) -> None:
    """Raise if this is the old or the new name of a renamed folder."""
    for study in db.session.scalars(select(Study)).all():
        new = new_name(study) if if_closed or study.state != "closed" else None
        if new and name in (study.name, new):
            raise UserError(
                f"The folder {study.name!r} seems to have been renamed {new!r}. The database keeps "
                "its participants and payments under the old name, and admits nobody meanwhile.",
                remedy=f"Rename the folder back. If {new!r} is a new study, run "
                f"`protostudy close {study.name}` and then open it.",
            )
