"""The labelled cases that a classifier is explained with: its training set, and the items."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from model.data.corpus import split_tags, wording
from model.data.pictures import PictureStore
from model.data.stimuli import Problems, family, picture_file, read_rows, settle_ids, table_stimuli
from model.explain.fields import as_shown
from protostudy.bundle import Stimulus
from protostudy.errors import UserError, suggest
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.columns import Columns

TRAIN = Columns("train", ["label"], ["text", "image"])
ITEMS = Columns("items", ["label"], ["text", "image", "id", "tags"], families=["meta"])


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    shown: Stimulus
    """What a participant sees."""
    given: Any
    """What the classifier is given: a text, a picture's file or a record."""
    label: str
    """The true label, as the table writes it."""
    meta: dict[str, str]

    @property
    def key(self) -> str:
        """Changes with what the classifier is given, and not with where a file lies."""
        return self.shown.image or repr(self.given)

    def overlaps(self, other: "Case") -> bool:
        """Whether both are texts, and one is a part of the other."""
        if not (isinstance(self.given, str) and isinstance(other.given, str)):
            return False
        shorter, longer = sorted((wording(self.given), wording(other.given)), key=len)
        return shorter in longer


def read_cases(
    path: Path, columns: Columns, options: TableOptions, store: PictureStore
) -> list[Case]:
    """From a table of texts or of pictures."""
    table, problems = read_rows(path, columns, options)
    settle_ids(table, problems)
    for line in table.index[(table["image"] == "") & any(table["image"])]:
        problems.at(line, "Other rows have a picture, and this one has none.", "Give it one.")
    stimuli = table_stimuli(table, path, store, problems)
    problems.raise_any()
    meta = family(table, "meta")
    return [
        Case(
            id=row["id"],
            shown=shown.model_copy(update={"tags": split_tags(row.get("tags", ""))}),
            given=picture_file(path.parent, row["image"]) if shown.image else shown.text,
            label=row["label"],
            meta={name: row[column] for name, column in meta.items() if row[column]},
        )
        for shown, row in zip(stimuli, table.to_dict("records"), strict=True)
    ]


def record_cases(table: pd.DataFrame, fields: Sequence[Any], label: str, name: str) -> list[Case]:
    """From a data frame, whose index gives the ids. `name` is what errors call it."""
    if missing := [column for column in (*fields, label) if column not in table]:
        remedy = suggest(str(missing[0]), list(map(str, table.columns)))
        raise UserError(f"There is no column {missing[0]!r}.", file=name, remedy=remedy)
    if table.empty or table[label].isna().any():
        raise UserError("A label is missing.", file=name, remedy="Give rows that each have one.")
    ids = table.index if table.index.is_unique else range(len(table))
    problems, cases = Problems(Path(name)), []
    for key, row, truth in zip(ids, table[fields].to_dict("records"), table[label], strict=True):
        record = {str(field): as_shown(value) for field, value in row.items()}
        if shown := problems.validated(key, {"record": record}, Stimulus):
            cases.append(Case(f"row-{key}", shown, row, str(truth), {}))
    problems.raise_any()
    return cases
