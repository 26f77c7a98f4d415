"""Reading a `study.toml` that has mistakes, so that the rest of it can still be checked."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from protostudy.design import Condition, Task
from protostudy.errors import UserError, UserErrors, closest
from protostudy.folders import StudyFolder
from protostudy.helpers.money import Money
from protostudy.helpers.parsing import place_of, read_toml
from protostudy.helpers.schema import Settings, validate
from study.definition.settings import StudyFile

Location = tuple[str | int, ...]

# A study cannot be checked without these, so each has a value for when its own is invalid.
_ANY_TASK = Task(name="task", question="?", conditions={"condition": Condition()})
_STAND_INS: dict[type[Settings], Settings] = {
    Condition: Condition(),
    Task: _ANY_TASK,
    StudyFile: StudyFile(
        title="?", per_condition=1, minutes=1, reward=Money.parse("0 USD"), tasks=(_ANY_TASK,)
    ),
}


@dataclass(frozen=True)
class Draft:
    file: Path
    settings: StudyFile
    problems: list[UserError] = field(default_factory=list)
    guessed: set[str] = field(default_factory=set)
    """The places where `settings` may not have what was meant."""

    def doubts(self, *places: str) -> bool:
        """Whether a finding about these places could be due to a guess."""
        return any(_overlap(place, guess) for place in places for guess in self.guessed)

    def problem(self, place: str, cause: str, remedy: str) -> UserError:
        return UserError(cause, file=self.file, place=place, remedy=remedy)


def read_draft(folder: StudyFolder) -> Draft:
    """Every mistake in the file, and as much of it as is valid."""
    file, salvage = folder.study_file, _Salvage()
    try:
        return Draft(file, validate(written := read_toml(file), StudyFile, file))
    except UserErrors as error:
        problems = error.problems
    except UserError as error:
        return Draft(file, salvage.table(StudyFile, {}, ()), [error], set(StudyFile.model_fields))
    settings: StudyFile = salvage.table(StudyFile, written, ())
    mistaken = {problem.place for problem in problems if problem.place}
    # Validation sets the tables against each other only once they are all valid.
    if mistaken and not salvage.renamed:
        problems += [UserError(cause, file=file, remedy="") for cause in settings.disagreements()]
    # Only valid phases say how many items the study draws.
    uncounted = {"items"} if any(task.phases for task in settings.tasks) else set()
    return Draft(file, settings, problems, mistaken | salvage.misspelt | uncounted)


class _Salvage:
    """Validates table by table and key by key, and keeps what passes. None is what does not."""

    def __init__(self) -> None:
        self.misspelt: set[str] = set()
        """The places of the keys that unknown ones were probably meant to be."""
        self.renamed = False
        """Whether a name or the currency, on which tables must agree, is a stand-in's."""

    def table(self, kind: type[Settings], written: dict[str, Any], at: Location) -> Any:
        fields, values = kind.model_fields, {}
        for key in sorted(written.keys() - fields.keys()):
            if (meant := closest(key, fields)) and meant not in written:
                written = written | {meant: written[key]}
                self.misspelt.add(place_of((*at, meant)))
        for key, declared in fields.items():
            valid = self._value(declared, written[key], (*at, key)) if key in written else None
            if valid is not None:
                values[key] = valid
            elif declared.is_required():
                if kind not in _STAND_INS:
                    return None
                values[key] = getattr(_STAND_INS[kind], key)
                self.renamed |= key in ("tasks", "name", "conditions", "reward")
        return kind.model_construct(**values)

    def _value(self, declared: FieldInfo, written: object, at: Location) -> Any:
        with suppress(ValidationError):
            return TypeAdapter(declared.rebuild_annotation()).validate_python(written)
        holder, inside = get_origin(declared.annotation), get_args(declared.annotation)
        kind: Any = next(filter(_is_table, (declared.annotation, *inside)), None)

        def table(entry: object, *place: str | int) -> Any:
            if isinstance(entry, dict) and kind:
                return self.table(kind, entry, (*at, *place))
            return self.table(kind, {}, (*at, *place)) if kind in _STAND_INS else None

        if holder is tuple and isinstance(written, list):
            listed = tuple(table(entry, number) for number, entry in enumerate(written))
            return listed if listed and None not in listed else None
        if holder is dict and isinstance(written, dict):
            named = {name: table(entry, name) for name, entry in written.items()}
            return named if named and None not in named.values() else None
        return None if holder in (tuple, dict) else table(written)


def _is_table(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Settings)


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return longer == shorter or longer.startswith((f"{shorter}.", f"{shorter}["))
