"""Texts, pictures and records, with their credits, from a folder or a table's rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from unicodedata import normalize

import pandas as pd

from model.data.corpus import wording
from model.data.pictures import PictureStore
from model.helpers.progress import tracked
from protostudy.bundle import MOST_FIELDS, Credit, Stimulus
from protostudy.errors import UserError, UserErrors
from protostudy.helpers.cli import warn
from protostudy.helpers.schema import Immutable, validate
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables import (
    SUFFIXES,
    Columns,
    blank_missing,
    how_to_fill,
    read_table,
    settle_truths,
)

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
        self._file = file
        self._found: list[UserError] = []

    def add(self, error: UserError) -> None:
        self._found.append(error)

    def at(self, line: object, cause: str, remedy: str) -> None:
        self.add(UserError(cause, file=self._file, place=f"line {line}", remedy=remedy))

    def validated(self, line: object, values: Mapping[str, Any], kind: type[R]) -> R | None:
        """A row's values as a `kind`, unless they are at fault."""
        try:
            return validate(values, kind, self._file)
        except UserErrors as errors:
            for error in errors.problems:
                column = (
                    f"Column {error.place!r}: " if error.place in values.keys() - {"record"} else ""
                )
                self.at(line, column + error.cause, "")
            return None

    def raise_any(self) -> None:
        listed = self._found[:_MAX_LISTED]
        if more := len(self._found) - len(listed):
            cause = f"There are {more:,} more problems."
            listed.append(UserError(cause, file=self._file, remedy="Mend these first."))
        if listed:
            raise UserErrors(listed)


def identity(stimulus: Stimulus) -> str:
    """Equal for two stimuli that a participant would take for one."""
    written = normalize("NFC", stimulus.written)
    # A record's signs and decimal points are no mere punctuation.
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
    """A table with a column of texts, pictures or features, as `check_rows` leaves it."""
    table = read_table(path, columns, options)
    if not ({"text", "image"} & set(table) or family(table, "feature")):
        cause = "There is no column named 'text' or 'image'."
        remedy = f"Add one, or map one with {options.how_to_map('text', 'NAME')}. " + (
            "For a record, name its columns 'feature:NAME'."
            if "feature" in columns.families
            else "Records are explained from Python: see docs/explain.md."
        )
        raise UserError(cause, file=path, remedy=remedy)
    return check_rows(table, path, columns, options)


def check_rows(
    table: pd.DataFrame, path: Path, columns: Columns, options: TableOptions
) -> tuple[pd.DataFrame, Problems]:
    """The table with every optional column, and a problem for each empty required cell."""
    fields = family(table, "feature")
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
    table = table.assign(**{column: "" for column in columns.optional if column not in table})
    blank_missing(table, ["image"], path, options)
    # Where every row needs a text, even NA is one.
    blank_missing(table, ["text"] if table["image"].any() or fields else [], path, options)
    return table, problems


def family(table: pd.DataFrame, name: str) -> dict[str, str]:
    """Each column `name:MEMBER`, by its member, in the table's order."""
    return {c.partition(":")[2]: c for c in table.columns if c.startswith(f"{name}:")}


def skip_if_foreign(table: pd.DataFrame, column: str, fits: "pd.Series[bool]", path: Path) -> None:
    """A table may have a column of its own by this name: one mostly filled, in which none fits."""
    filled = table[column] != ""
    if filled.mean() > 0.5 and not fits[filled].any():
        line = filled.idxmax()
        cause = f"{table.at[line, column]!r:.40} is not what a column {column!r} holds"
        warn(f"{path}, line {line}: {cause}, and nor is any other cell. The column is ignored.")
        table[column] = ""


def table_stimuli(
    table: pd.DataFrame, path: Path, store: PictureStore, problems: Problems
) -> list[Stimulus]:
    """A stimulus for each row's text, image and features. Faults are added to `problems`."""
    files = [cell.replace("\\", "/") for cell in table["image"]]
    names: dict[str, str] = {}
    records = _records(table, problems)
    for line, text, file, record in zip(table.index, table["text"], files, records, strict=True):
        if not (text or file or record):
            problems.at(
                line, "The row has no text and no image.", "Fill one in, or delete the row."
            )
        elif file and file not in names:
            try:
                names[file] = store.add_file(picture_file(path.parent, file))
            except UserError as error:
                problems.at(line, f"Image {file!r}: {error.cause}", error.remedy)
    credits = _credits(path.parent, list(names), store.credits) if names else {}
    return [
        Stimulus(text=text or None, image=names.get(file), record=own, credit=credits.get(file))
        for text, file, own in zip(table["text"], files, records, strict=True)
    ]


def _records(table: pd.DataFrame, problems: Problems) -> list[dict[str, str]]:
    """A row with no feature filled in has none."""
    fields, records = family(table, "feature"), []
    for line, cells in zip(table.index, table[list(fields.values())].to_numpy(), strict=True):
        record = dict(zip(fields, cells, strict=True)) if any(cells) else {}
        checked = problems.validated(line, {"record": record}, Stimulus) if record else None
        # One that is refused is not also reported as empty.
        records.append(checked.record if checked else {"": ""} if record else {})
    return records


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
