"""The whole of `study.toml`: the design, and the tables that only the server reads."""

from pydantic import Field

from protostudy.design import SERVER_KEYS, Design
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import load_toml
from study.definition.words import Words
from study.recruiters import DEFAULT_RECRUITERS, Recruiters


class StudyFile(Design):
    """A study's tasks, conditions, checks, recruiters and analysis plan."""

    language: str = Field("en", pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]+)*$")
    """The pages' language, as a tag such as `de` or `pt-BR`."""
    bar_participants_of: tuple[str, ...] = ()
    """Turn away those who took part in these studies of this instance, live or as pilots."""
    recruiters: Recruiters = DEFAULT_RECRUITERS
    words: Words = Words()

    def design(self) -> Design:
        """The part that may be published: it has no completion code or credit token."""
        return Design.model_validate(self.model_dump(exclude=SERVER_KEYS))


def read_settings(folder: StudyFolder) -> StudyFile:
    return load_toml(folder.study_file, StudyFile)
