"""Texts, pictures and records, with their credits, from a folder or a table's rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

import pandas as pd

from model.data.corpus import wording
from model.data.dialogues import read_dialogue
from model.data.pictures import PictureStore
from model.helpers.progress import tracked
from protostudy.bundle import MOST_FIELDS, Credit, Stimulus
from protostudy.errors import UserError, UserErrors
from protostudy.helpers.cli import warn
from protostudy.helpers.schema import Immutable, validate
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.columns import Columns
from protostudy.helpers.tables.missing import blank_missing, how_to_fill, settle_truths
from protostudy.helpers.tables.reading import SUFFIXES, read_table

CREDITS = Columns(
    "credits",
    ["file", "author"],
    ["source", "licence"],
    aliases={
        "file": ["image", "path", "filename"],
        "author": ["photographer", "creator", "artist"],
        "source": ["source_url", "url"],
        "licence": ["license"],
    },
)

_MAX_LISTED = 20
R = TypeVar("R", bound=Immutable)


class Problems:
    """Gathers a file's mistakes, so that one run reports many."""

    def __init__(self, file: Path) -> None:
        self.file = file
        self._found: list[UserError] = []

    def add(self, error: UserError) -> None:
        self._found.append(error)

    def at(self, line: object, cause: str, remedy: str) -> None:
        self.add(UserError(cause, file=self.file, place=f"line {line}", remedy=remedy))

    def validated(self, line: object, values: Mapping[str, Any], kind: type[R]) -> R | None:
        """A row's values as a `kind`, or None if they have a fault, which is added."""
        try:
            return validate(values, kind, self.file)
        except UserErrors as errors:
            for error in errors.problems:
                in_column = error.place in values.keys() - {"record"}
                self.at(line, f"Column {error.place!r}: " * in_column + error.cause, "")
            return None

    def raise_any(self) -> None:
        listed = self._found[:_MAX_LISTED]
        if more := len(self._found) - len(listed):
            cause = f"There are {more:,} more problems."
            listed.append(UserError(cause, file=self.file, remedy="Mend these first."))
        if listed:
            raise UserErrors(listed)


def identity(stimulus: Stimulus) -> str:
    """Equal for two stimuli that a participant would take for one."""
    written = normalize("NFC", stimulus.written)
    # In a record, signs and decimal points change the meaning, so they are kept.
    return f"{stimulus.image or ''} {written.casefold() if stimulus.record else wording(written)}"


def picture_stimuli(root: Path, files: Sequence[Path], store: PictureStore) -> list[Stimulus]:
    """A stimulus for each of these files under `root`. Every broken picture is named."""
    problems, names = Problems(root), {}
    for file in tracked(files, "Reading pictures"):
        try:
            names[file.relative_to(root).as_posix()] = store.add_file(file)
        except UserError as error:
            problems.add(error)
    problems.raise_any()
    credits = _credits(root, list(names), store.credits)
    return [Stimulus(image=name, credit=credits.get(file)) for file, name in names.items()]


def read_rows(path: Path, columns: Columns, options: TableOptions) -> tuple[pd.DataFrame, Problems]:
    return check_rows(read_table(path, columns, options), path, columns, options)


def check_rows(
    table: pd.DataFrame, path: Path, columns: Columns, options: TableOptions
) -> tuple[pd.DataFrame, Problems]:
    """Check a table of texts, pictures or records, and add the optional columns that it lacks."""
    fields = family(table, "feature")
    if not (fields or {"text", "image", "dialogue", "kind"} & set(table)):
        remedy = f"Add one, or map one with {options.how_to_map('text', 'NAME')}. " + (
            "For a record, name its columns 'feature:NAME'."
            if "feature" in columns.families
            else "Records are explained from Python: see docs/explain.md."
        )
        if "kind" in columns.optional:
            remedy += " If the rows are not examples, name their kind, as with --kind weights."
        raise UserError("There is no column named 'text' or 'image'.", file=path, remedy=remedy)
    if len(fields) > MOST_FIELDS:
        cause = f"A record can have {MOST_FIELDS} fields, and there are {len(fields):,}."
        raise UserError(cause, file=path, remedy="Keep those that participants need.")
    if table.empty:
        raise UserError("The table has no rows.", file=path, remedy="Add some below the header.")
    problems = Problems(path)
    if "label" in columns.required:
        settle_truths(table, "label", (), path, options)
    for column in columns.required:
        for line in table.index[table[column] == ""]:
            problems.at(line, f"The {column} is empty.", how_to_fill(options))
    blank_missing(table, ["image", "dialogue", "tags"], path, options)
    # Where a row has nothing else to show, even NA is a text.
    if fields or any(table.get("image", ())) or any(table.get("dialogue", ())):
        blank_missing(table, ["text"], path, options)
    return table.assign(**{name: "" for name in columns.optional if name not in table}), problems


def settle_ids(table: pd.DataFrame, problems: Problems) -> None:
    """Give each row without an id its number, and refuse an id that repeats."""
    ids = table.get("id", [""] * len(table))
    table["id"] = [own or f"row-{number}" for number, own in enumerate(ids, start=1)]
    first_lines = {key: line for line, key in table["id"].drop_duplicates().items()}
    for line, key in table["id"][table["id"].duplicated()].items():
        cause = f"The id {key!r} is also on line {first_lines[key]}."
        problems.at(line, cause, "Give each row its own id.")


def family(table: pd.DataFrame, name: str) -> dict[str, str]:
    """Each column `name:MEMBER`, by its member, in the table's order."""
    return {c.partition(":")[2]: c for c in table.columns if c.startswith(f"{name}:")}


def table_stimuli(
    table: pd.DataFrame, path: Path, store: PictureStore, problems: Problems
) -> list[Stimulus]:
    """A stimulus for each row's text, image, dialogue and features. Faults go to `problems`."""
    files = [cell.replace("\\", "/") for cell in table["image"]]
    names: dict[str, str] = {}
    fields, stimuli = family(table, "feature"), []
    for line, file, row in zip(table.index, files, table.to_dict("records"), strict=True):
        record = {name: row[column] for name, column in fields.items()}
        record = record if any(record.values()) else {}
        try:
            dialogue = read_dialogue(row["dialogue"]) if row.get("dialogue") else []
        except ValueError as error:
            problems.at(line, str(error), "")
            stimuli.append(Stimulus())
            continue
        if not (row["text"] or file or dialogue or record):
            cause = "The row has no text and no image."
            problems.at(line, cause, "Fill one in, or delete the row.")
        elif file and file not in names:
            try:
                names[file] = store.add_file(picture_file(path.parent, file))
            except UserError as error:
                problems.at(line, f"Image {file!r}: {error.cause}", error.remedy)
        values = {"text": row["text"] or None, "image": names.get(file), "record": record}
        values |= {"dialogue": dialogue, "format": row.get("format") or None}
        stimuli.append(problems.validated(line, values, Stimulus) or Stimulus())
    credits = _credits(path.parent, list(names), store.credits) if names else {}
    return [
        stimulus.model_copy(update={"credit": credits.get(file)})
        for stimulus, file in zip(stimuli, files, strict=True)
    ]


def picture_file(folder: Path, written: str) -> Path:
    """The file that a table in `folder` names."""
    try:
        file = (folder / written.replace("\\", "/")).resolve()
        if not file.is_relative_to(folder.resolve()):
            raise UserError(
                "It lies outside the table's folder.",
                remedy=f"Copy it under {folder.resolve()}, and give its path from there.",
            )
        if file.is_file():
            return file
    except (OSError, RuntimeError, ValueError):  # Too long, a loop of links, or a null character.
        pass
    raise UserError("There is no such file.", remedy=f"Give its path from {folder.resolve()}.")


def _credits(root: Path, files: Sequence[str], options: TableOptions) -> dict[str, Credit]:
    """What the table named CREDITS in `root`, if there is one, says of these files."""
    beside = {file.name.lower(): file for file in sorted(root.iterdir(), reverse=True)}
    path = next(filter(None, (beside.get(f"credits{suffix}") for suffix in SUFFIXES)), None)
    if path is None:
        return {}
    table = read_table(path, CREDITS, options)
    blank_missing(table, ["author", *CREDITS.optional], path, options)
    rows = {_same_path(row.pop("file")): row for row in table.to_dict("records")}
    credits = {f: Credit.model_validate(row) for f in files if (row := rows.get(_same_path(f)))}
    if missing := [file for file in files if file not in credits]:
        warn(f"{path} has no row for {len(missing):,} of the pictures, such as {missing[0]!r}.")
    return credits


def _same_path(written: str) -> Path:
    """One form for a path as Windows, macOS and Linux write it."""
    return Path(normalize("NFC", written.replace("\\", "/")))
