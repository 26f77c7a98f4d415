"""Reading the table of explanations into rows that each have an item, a method and a kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from model.data.stimuli import Problems, check_rows, family
from model.importing.advice_rows import DEFAULT_KIND, row_types
from protostudy.advice import METHOD_KINDS
from protostudy.bundle import Item
from protostudy.errors import UserError, suggest
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import loosely
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables import (
    Columns,
    MissingColumnsError,
    blank_missing,
    read_numbers,
    read_table,
)
from protostudy.helpers.tables.columns import key
from protostudy.helpers.text import some_of

OWN, RANDOM = "own", "random"
"""The methods that the `own` starter shows."""

_EXAMPLE_COLUMNS = ("text", "image", "label", "rank", "score", "note")
_BAR = ("text", "score")
_NO_FEATURES = ("basevalue", "basevalues", "expectedvalue", "id", "label", "truth", "prediction")
_MARKDOWN = r"(?m)\*\*\S|```|\]\(http|^(?:#+|[-*]|\d+\.) "


@dataclass(frozen=True)
class Stated:
    """What the options say of the two tables, where their columns do not."""

    method: str | None = None
    kind: str | None = None
    confidence_of: str | None = None
    scores_for: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.kind not in METHOD_KINDS:
            cause = f"There is no advice of kind {self.kind!r}."
            raise UserError(cause, place="--kind", remedy=suggest(self.kind, METHOD_KINDS))


NOTHING_STATED = Stated()


def columns_by_kind() -> dict[str, tuple[str, ...]]:
    of_rows = {kind: tuple(row.model_fields) for kind, row in row_types().items()}
    return {DEFAULT_KIND: _EXAMPLE_COLUMNS} | of_rows


def advice_columns() -> Columns:
    optional = dict.fromkeys(column for own in columns_by_kind().values() for column in own)
    return Columns(
        "explanations",
        ["item", "method"],
        ["kind", "candidate", *optional],
        families=["feature"],
        ids=["item"],
    )


def read_advice_rows(
    path: Path, options: TableOptions, stated: Stated
) -> tuple[pd.DataFrame, Problems]:
    """With every column that any kind has."""
    columns = advice_columns()
    if stated.method:
        columns = replace(columns, required=["item"], optional=["method", *columns.optional])
        if options.header is None and all(k == "item" for k, v in options.columns.items() if v):
            options = options.model_copy(update={"header": True})
    may_be_wide = columns_by_kind().get(stated.kind or "") == _BAR
    try:
        table = read_table(path, replace(columns, keep_others=may_be_wide), options)
    except MissingColumnsError as error:
        remedy = f"If the table holds one method, name it and its kind, as with --method {OWN} "
        remedy = f"{remedy}--kind weights. " * ("method" in error.absent) + error.remedy
        raise UserError(error.cause, file=path, place=error.place, remedy=remedy) from None
    for column, value in {"method": stated.method, "kind": stated.kind}.items():
        if value:
            _fill(table, column, value, path, options)
    if may_be_wide and not set(_BAR) <= set(table):
        table = _bars_from_columns(table, path, options)
    table = table.loc[:, [advice_columns().find(name) == name for name in table.columns]]
    if not ({"text", "image", "kind"} & set(table) or family(table, "feature")):
        remedy = (
            f"Add one, or map one with {options.how_to_map('text', 'NAME')}. For a record, name "
            "its columns 'feature:NAME'. If the rows are no examples, name their kind, as with "
            "--kind weights for a column of scores for each feature."
        )
        raise UserError("There is no column named 'text' or 'image'.", file=path, remedy=remedy)
    return check_rows(table, path, advice_columns(), options)


def _fill(table: pd.DataFrame, column: str, value: str, path: Path, options: TableOptions) -> None:
    if column in table:
        cells = table[column]
        for line, cell in cells[~cells.map(loosely).isin(["", loosely(value)])].items():
            cause = f"The {column} is {cell!r:.60} here, and --{column} says {value!r}."
            skip = options.how_to_map(column, "")
            remedy = f"Leave the option out, or skip the column with {skip}."
            raise UserError(cause, file=path, place=f"line {line}", remedy=remedy)
    table[column] = value


def _bars_from_columns(table: pd.DataFrame, path: Path, options: TableOptions) -> pd.DataFrame:
    """A row for each item and a column for each feature, as `shap` gives its values."""
    keys = list(table.columns.intersection(["item", "method", "kind", "candidate"]))
    names = [c for c in table.columns if c not in keys and key(c) not in _NO_FEATURES]
    remedy = (
        f"For a row for each bar, map its columns with {options.how_to_map('text', 'NAME')} and "
        f"{options.how_to_map('score', 'NAME')}. With a column for each feature, skip any other "
        f"with {options.how_to_map('NAME', '')}."
    )
    if not names or table.columns.has_duplicates or table.duplicated(keys).any():
        cause = "The table has neither 'text' and 'score', nor one row of scores for each item."
        raise UserError(cause, file=path, remedy=remedy)
    blank_missing(table, names, path, options)
    try:
        for name in names:
            table[name] = table[name].where(read_numbers(table, name, path).notna(), "")
    except UserError as error:
        remedy = f"{error.remedy} {remedy}"
        raise UserError(error.cause, file=path, place=error.place, remedy=remedy) from None
    console.print(f"Each of these columns gives a bar: {some_of(names, 60)}.")
    bars = {
        f"{line}, column {name!r}": {k: row[k] for k in keys}
        | {"text": name.removeprefix("feature:"), "score": row[name]}
        for line, row in table.to_dict("index").items()
        for name in names
        if row[name]
    }
    return pd.DataFrame.from_dict(bars, orient="index", columns=[*keys, *_BAR])


def check_unstated_kind(
    table: pd.DataFrame, items: Sequence[Item], path: Path, stated: Stated
) -> None:
    """Rows of no stated kind are examples, so they must be things like the items."""
    texts = pd.Series({item.id: item.text or "" for item in items})
    plain_items = not texts.str.contains(_MARKDOWN).any()
    remedy = f"Name their kind with --kind or in a column 'kind': {', '.join(METHOD_KINDS)}."
    for method, rows in table.groupby("method"):
        doubts = {
            "are in Markdown": plain_items and rows["text"].str.contains(_MARKDOWN).mean() > 0.5
        }
        if bare := not rows[["label", "image", *family(rows, "feature").values()]].any(axis=None):
            pairs = zip(rows["text"], rows["item"].map(texts).fillna(""), strict=True)
            quoted = sum(part.casefold() in whole.casefold() for part, whole in pairs)
            single = rows["item"].is_unique and not rows[["rank", "score"]].any(axis=None)
            doubts |= {
                "are texts, and the items are not": not texts.any(),
                "are words of their own item": quoted > len(rows) / 2,
                "have one text for each item": single and method not in (OWN, RANDOM),
                "have no labels": bool(stated.method),
            }
        for doubt in filter(doubts.get, doubts):
            cause = f"The rows of method {method!r} {doubt}, so they may be no examples."
            raise UserError(cause, file=path, place=f"line {rows.index[0]}", remedy=remedy)
        if bare:
            warn(f"{path}: The rows of method {method!r} are read as examples. {remedy}")
