"""Importing the table of items: their stimuli, their truths, and what each model says of them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from model.corpus import split_tags
from model.pictures import PictureStore
from model.stimuli import Problems, family, read_rows, skip_if_foreign, table_stimuli
from protostudy.errors import UserError, suggest
from protostudy.formats.bundle import UNSURE, Item
from protostudy.helpers.spelling import as_known, loosely, one_form, warn_of_lookalikes
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables import Columns, blank_missing, read_numbers
from protostudy.helpers.text import finite_number, plain_number

ITEMS = Columns(
    "items",
    ["id", "truth", "prediction"],
    ["text", "image", "tags", "confidence", "options", "original"],
    families=["feature", "meta", "prediction", "confidence"],
    as_written=["text"],
)


def read_items(
    path: Path, options: TableOptions, store: PictureStore
) -> tuple[tuple[Item, ...], dict[str, str]]:
    """The items, and each one's cell of text: advice that marks it counts from the cell's start."""
    table, problems = read_rows(path, ITEMS, options)
    blank_missing(table, ["tags", "options"], path, options)
    blank_missing(table, ["original"], path, options, labels=table["id"].unique())
    skip_if_foreign(table, "confidence", table["confidence"].map(_is_probability), path)
    skip_if_foreign(table, "options", table["options"].str.contains("|", regex=False), path)
    skip_if_foreign(table, "original", table["original"].map({*table["id"]}.__contains__), path)
    check_ids(table, problems)
    _check_originals(table, problems)
    _read_answers(table, path, options, problems)
    confidences = _read_confidences(table, path, options, problems)
    stimuli = table_stimuli(table, path, store, problems)
    problems.raise_any()
    models, meta = family(table, "prediction"), family(table, "meta")

    def of_row(row: dict[Any, Any], confidence: dict[Any, Any]) -> dict[str, Any]:
        answers = [row[column] for column in ("truth", "prediction", *models.values())]
        offered = filter(None, map(str.strip, row["options"].split("|")))
        return {
            **{key: row[key] for key in ("id", "truth", "prediction")},
            "tags": split_tags(row["tags"]),
            "confidence": confidence["confidence"],
            "models": {
                name: {
                    "prediction": row[column],
                    "confidence": confidence.get(f"confidence:{name}"),
                }
                for name, column in models.items()
            },
            "options": [as_known(option, answers) for option in offered],
            "original": row["original"] or None,
            "meta": {name: row[column] for name, column in meta.items() if row[column]},
        }

    rows = zip(table.index, stimuli, table.to_dict("records"), confidences, strict=True)
    items = [
        problems.validated(line, dict(shown) | of_row(*row), Item) for line, shown, *row in rows
    ]
    problems.raise_any()
    cells = table.get("text as written", table["text"])
    return tuple(filter(None, items)), dict(zip(table["id"], cells, strict=True))


def are_amounts(truths: Iterable[str], predictions: Iterable[str]) -> bool:
    """Whether these are numbers to estimate. A classifier predicts only numbers that are truths."""
    true, said = (
        {finite_number(c.replace(",", ".")) for c in cells} for cells in (truths, predictions)
    )
    return None not in true | said and not said <= true


def check_spelling(cells: "pd.Series[str]", labels: Iterable[str], problems: Problems) -> None:
    """Refuse `Cat` beside `cat`, or `1.0` beside `1`, which would pass for a class of its own."""
    known = {loosely(label): label for label in labels}
    for line, cell in cells[~cells.isin(labels)].drop_duplicates().items():
        if cell and (label := known.get(loosely(cell))):
            cause = f"The {cells.name} {cell!r} looks like the label {label!r}."
            problems.at(line, cause, "Write each label one way, in every row.")


def _is_probability(cell: str) -> bool:
    number = finite_number(cell.replace(",", "."))
    return number is not None and 0 <= number <= 1


def check_ids(table: pd.DataFrame, problems: Problems) -> None:
    first_lines = {key: line for line, key in table["id"].drop_duplicates().items()}
    for line, key in table["id"][table["id"].duplicated() & (table["id"] != "")].items():
        cause = f"The id {key!r} is also on line {first_lines[key]}."
        problems.at(line, cause, "Give each item its own id.")


def _check_originals(table: pd.DataFrame, problems: Problems) -> None:
    ids = dict.fromkeys(table["id"])
    one_form(table, ["original"], ids)
    edits = table["original"][table["original"] != ""]
    lost = {line: key for line, key in edits.items() if key not in ids}
    for number, (line, key) in enumerate(lost.items()):
        remedy = suggest(key, ids) if number == 0 else "Add it, or correct the id."
        problems.at(line, f"The original {key!r:.60} is no item's id.", remedy)
    for line in edits.index[edits == table["id"][edits.index]]:
        problems.at(line, "The item is its own original.", "Empty the cell, or name another item.")


def _read_answers(
    table: pd.DataFrame, path: Path, options: TableOptions, problems: Problems
) -> None:
    predictions = ["prediction", *family(table, "prediction").values()]
    one_form(table, ["truth", *predictions])
    for column in predictions:
        told = (table[column] == "") & (column in ITEMS.required)
        blank_missing(table, [column], path, options, labels=table["truth"].unique())
        for line in table.index[(table[column] == "") & ~told]:
            problems.at(line, f"The {column} is missing.", "Fill it in, or delete the row.")
    for column in ("truth", *predictions):
        for line in table.index[table[column] == UNSURE][:1]:
            problems.at(line, f"The label {UNSURE!r} stands for 'no idea'.", "Rename it.")
    for line in table.index[table["options"].str.contains(rf"(?:^|\|)\s*{UNSURE}\s*(?:\||$)")][:1]:
        problems.at(line, f"The option {UNSURE!r} stands for 'no idea'.", "Remove it.")
    if are_amounts(table["truth"], table[predictions].to_numpy().ravel()):
        _read_amounts(table, ["truth", *predictions], path, problems)
        return
    # One item's options have nothing to do with another's.
    shared = table[table["options"] == ""]
    for column in predictions:
        check_spelling(shared[column], shared["truth"], problems)
    warn_of_lookalikes(shared["truth"], path)


def _read_amounts(table: pd.DataFrame, columns: list[str], path: Path, problems: Problems) -> None:
    """They stay as written, but for a decimal comma."""
    uses_commas = any(table[column].str.contains(",").any() for column in columns)
    # Were they classes after all, 1.0 and 1 would have to be the same one.
    spellings: dict[float, str] = {}
    for column in columns:
        cells = table[column]
        for line, cell in cells[
            cells.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}") & uses_commas
        ].items():
            cause = f"Beside decimal commas, the point in {cell!r} may separate thousands."
            problems.at(line, cause, "Write every number like 1234.5, or like 1234,5.")
        commas = table[cells.str.contains(",")]
        table.loc[commas.index, column] = read_numbers(commas, column, path).map(plain_number)
        table[column] = [spellings.setdefault(float(cell), cell) for cell in table[column]]


def _read_confidences(
    table: pd.DataFrame, path: Path, options: TableOptions, problems: Problems
) -> list[dict[Any, Any]]:
    """For each row, by column."""
    models, numbers = family(table, "prediction"), pd.DataFrame(index=table.index)
    for model, column in {"": "confidence", **family(table, "confidence")}.items():
        if model and model not in models:
            cause = f"There is a column {column!r}, and none named {'prediction:' + model!r}."
            raise UserError(cause, file=path, remedy="Add that, or spell the model's name alike.")
        numbers[column] = read_numbers(table, column, path)
        for line, number in numbers[column][(numbers[column] < 0) | (numbers[column] > 1)].items():
            how = options.how_to_map(column, "")
            remedy = f"Write 85% as 0.85. If the column holds something else, skip it with {how}."
            problems.at(line, f"The {column} {number:g} is no probability, from 0 to 1.", remedy)
    return numbers.astype(object).where(numbers.notna(), None).to_dict("records")
