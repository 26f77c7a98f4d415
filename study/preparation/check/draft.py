"""Reading a `study.toml` that has mistakes, so that the rest of it can still be checked."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationError, model_validator

from protostudy.errors import UserError, UserErrors
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import read_toml, refuse_newer, validate
from study.definition.settings import StudyFile

Location = tuple[str | int, ...]
_SUGGESTION = re.compile(r"This key is unknown\. Did you mean '(\w+)'\?")
_NAMES_AND_CURRENCY = re.compile(r"reward|tasks(\[\d+\](\.conditions(\.[^.]+)?)?)?")


@dataclass(frozen=True)
class Draft:
    file: Path
    settings: StudyFile
    problems: list[UserError] = field(default_factory=list)
    guessed: set[str] = field(default_factory=set)
    """The places where `settings` has a default or a stand-in for what was written."""

    def doubts(self, *places: str) -> bool:
        """Whether a finding about these places could be due to a guess."""
        return any(_overlap(place, guess) for place in places for guess in self.guessed)

    def problem(self, place: str, cause: str, remedy: str) -> UserError:
        return UserError(cause, file=self.file, place=place, remedy=remedy)


class _Parts(StudyFile):
    """Valid tables, which need not agree with each other."""

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        return self


def read_draft(folder: StudyFolder) -> Draft:
    """Note each mistake and work around it, until what is left is valid."""
    file = folder.study_file
    problems: list[UserError] = []
    guessed: set[str] = set()
    try:
        data = read_toml(file)
        refuse_newer(data.get("format"), StudyFile.model_fields["format"].default, file)
    except UserError as error:
        data, problems, guessed = {}, [error], set(StudyFile.model_fields)
    respelt: set[str] = set()
    while mistakes := _mistakes(data):
        # A misspelt key comes first: with it put right, its table may have nothing else wrong.
        misspelt = {at: cause for at, cause in mistakes.items() if _respell(data, at, cause)}
        problems += [
            UserError(cause, file=file, place=place_of(at), remedy="")
            for at, cause in (misspelt or mistakes).items()
            if place_of(at) not in respelt and not any(_overlap(place_of(at), g) for g in guessed)
        ]
        respelt |= {place_of((*at[:-1], _suggested(cause))) for at, cause in misspelt.items()}
        if not misspelt:
            guessed |= {place_of(_guess(data, at)) for at in mistakes}
    if not any(map(_NAMES_AND_CURRENCY.fullmatch, guessed)):
        try:
            validate(data, StudyFile, file)
        except UserErrors as error:
            problems += error.problems
    return Draft(file, _Parts.model_validate(data), problems, guessed)


def place_of(location: Location) -> str:
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".")


def _mistakes(data: dict[str, Any]) -> dict[Location, str]:
    try:
        _Parts.model_validate(data)
    except ValidationError as error:
        return {
            tuple(part for part in detail["loc"] if part != "[key]"): detail["msg"]
            for detail in error.errors()
        }
    return {}


def _suggested(cause: str) -> str:
    match = _SUGGESTION.fullmatch(cause)
    return match[1] if match else ""


def _respell(data: dict[str, Any], at: Location, cause: str) -> bool:
    table, key = _find(data, at[:-1]), _suggested(cause)
    if not key or key in table:
        return False
    table[key] = table.pop(at[-1])
    return True


def _guess(data: dict[str, Any], at: Location) -> Location:
    """Replace or remove the value at `at`, or else the nearest one around it. Returns which."""
    holder = _find(data, at[:-1])
    if holder is None:
        return at  # It went with another mistake.
    if (stand_in := _stand_in(at)) is not None:
        holder[at[-1]] = stand_in
    elif isinstance(holder, dict) and at[-1] in holder:
        del holder[at[-1]]
    else:
        return _guess(data, at[:-1])
    return at


def _stand_in(at: Location) -> Any:
    """A valid value for each key that has no default. Tasks keep their numbers."""
    match at:
        case ("title",) | ("tasks", _, "question"):
            return "?"
        case ("per_condition" | "minutes",):
            return 1
        case ("reward",):
            return "0 USD"
        case ("tasks",):
            return [_stand_in(("tasks", 0))]
        case ("tasks", number):
            return {key: _stand_in((*at, key)) for key in ("name", "question", "conditions")}
        case ("tasks", number, "name"):
            return f"_{number}"
        case ("tasks", number, "conditions"):
            return {f"_{number}": {}}
    return None


def _find(data: Any, at: Location) -> Any:
    try:
        return _find(data[at[0]], at[1:]) if at else data
    except LookupError:
        return None


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return longer == shorter or longer.startswith((f"{shorter}.", f"{shorter}["))
