"""Importing advice that is not a list of examples. Each kind declares its own columns."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from model.data.pictures import PictureStore
from model.data.stimuli import Problems, family, table_stimuli
from protostudy.advice import METHOD_KINDS
from protostudy.bundle import Credit, Item, Method
from protostudy.errors import suggest
from protostudy.helpers.cli import warn
from protostudy.helpers.schema import Immutable
from protostudy.helpers.tables import read_numbers

DEFAULT_KIND = Method().kind


def row_types() -> dict[str, type[Immutable]]:
    return {name: kind.row for name, kind in METHOD_KINDS.items() if kind.row}


def read_kinds(table: pd.DataFrame, path: Path, problems: Problems) -> "pd.Series[str]":
    """Each row's kind of advice."""
    kinds = table["kind"].str.casefold().replace("", DEFAULT_KIND)
    unknown = kinds[~kinds.isin(METHOD_KINDS)].drop_duplicates()
    all_examples = (
        table[["text", "image", *family(table, "feature").values()]].sum(axis=1).all()
        and not kinds.isin(row_types()).any()
    )
    if len(unknown) and all_examples:
        # A table of examples may use this name for a column of its own.
        warn(f"{path}: {unknown.iloc[0]!r} is no kind of advice, so column 'kind' is ignored.")
        return pd.Series(DEFAULT_KIND, table.index)
    for line, kind in unknown.items():
        problems.at(line, f"There is no advice of kind {kind!r}.", suggest(kind, METHOD_KINDS))
    pairs = table.assign(kind=kinds)[kinds.isin(METHOD_KINDS)].drop_duplicates(["method", "kind"])
    for line, method in pairs["method"][pairs["method"].duplicated()].items():
        cause = f"The method {method!r} has rows of two kinds."
        problems.at(line, cause, "Give all of a method's rows one `kind`.")
    return kinds


class RowReader:
    """Reads the methods of one table. Its mistakes are added to `problems`."""

    def __init__(
        self,
        path: Path,
        items: Mapping[str, Item],
        cells: Mapping[str, str],
        store: PictureStore,
        problems: Problems,
    ) -> None:
        """`cells` has each item's text as its table has it."""
        self._path, self._items, self._cells = path, items, cells
        self._store, self._problems = store, problems

    def method(self, table: pd.DataFrame, kind: str) -> Method:
        """`table` has the rows of one method, for known items."""
        advice = METHOD_KINDS[kind]
        found: dict[str, dict[int, Immutable]] = defaultdict(dict)
        credits: dict[int, Credit] = {}
        for line, values in self._values(table, kind, credits).items():
            item = str(table.at[line, "item"])
            try:
                if row := self._problems.validated(line, values, row_types()[kind]):
                    found[item][line] = advice.from_table(row, self._cells.get(item, ""))
            except ValueError as error:
                self._problems.at(line, str(error), "")
        for item, rows in found.items():
            for index, fault in advice.check_rows(list(rows.values()), self._items[item]):
                self._problems.at(list(rows)[index], fault, "")
        stored = {
            item: tuple(
                row.model_dump(mode="json", exclude_none=True)
                | ({"credit": credits[line].model_dump()} if line in credits else {})
                for line, row in found[item].items()
            )
            for item in self._items
            if item in found
        }
        return Method(kind=kind, rows=stored)

    def _values(
        self, table: pd.DataFrame, kind: str, credits: dict[int, Credit]
    ) -> dict[Any, dict[Any, Any]]:
        """By line, the cells that are filled in, of the rows that have all that they need.

        Their pictures' credits are added to `credits`.
        """
        fields = row_types()[kind].model_fields
        cells = table[list(fields)].astype(object).where(table != "")
        for column, declared in fields.items():
            if {int, float} & {declared.annotation, *get_args(declared.annotation)}:
                cells[column] = read_numbers(table, column, self._path)
            elif column == "image":
                given = table[table["image"] != ""]
                # A sharper picture than the item's would show the detail to some conditions only.
                beside = any(self._items[item].image for item in given["item"])
                store = self._store if beside else self._store.at_full_size()
                stimuli = table_stimuli(given, self._path, store, self._problems)
                by_line = zip(given.index, stimuli, strict=True)
                credits |= {line: each.credit for line, each in by_line if each.credit}
                cells[column] = pd.Series([each.image for each in stimuli], given.index, object)
                unread = given.index[[each.image is None for each in stimuli]]
                cells = cells.drop(unread)
        required = [column for column, declared in fields.items() if declared.is_required()]
        for column in required:
            lines = cells.index[cells[column].isna()]
            cause = f"The {column} is empty, and every row of {kind} needs one."
            for line in lines[:1] if len(lines) == len(cells) else lines:
                self._problems.at(line, cause, f"Fill in a column named {column!r}.")
        return {
            line: {column: value for column, value in row.items() if pd.notna(value)}
            for line, row in cells.dropna(subset=required).to_dict("index").items()
        }
