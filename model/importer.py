"""A bundle from any model's items and any explainer's advice."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from random import Random

import pandas as pd

from model.advice_rows import DEFAULT_KIND, RowReader, read_kinds, row_types
from model.corpus import split_tags
from model.pictures import PictureStore
from model.stimuli import CREDITS, Problems, identity, read_rows, table_stimuli
from protostudy.errors import UserError, suggest
from protostudy.formats.bundle import (
    UNSURE,
    Bundle,
    Example,
    Item,
    Method,
    Pick,
    Provenance,
    Stimulus,
    library_versions,
)
from protostudy.formats.pinned import compact_json, pinned
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import as_known, loosely, one_form, warn_of_lookalikes
from protostudy.helpers.table_options import AS_USUAL, TableOptions
from protostudy.helpers.tables import Columns, blank_missing, read_numbers

OWN, RANDOM = "own", "random"
"""The methods that the `own` starter shows."""

_ITEMS = Columns(
    "items", ["id", "truth", "prediction"], ["text", "image", "tags"], as_written=["text"]
)
_EXAMPLE_COLUMNS = ("text", "image", "label", "rank", "score", "note")


def tables() -> tuple[Columns, Columns, Columns]:
    """The items, the explanations, and the credits beside either."""
    return _ITEMS, _explanations(), CREDITS


def import_bundle(
    items_file: Path,
    explanations_file: Path,
    store: PictureStore,
    positive: str | None,
    seed: int,
    items_options: TableOptions = AS_USUAL,
    explanations_options: TableOptions = AS_USUAL,
) -> Bundle:
    items, cells = _read_items(items_file, items_options, store)
    positive = positive and as_known(positive, (item.truth for item in items))
    labels = _labels(items, positive, items_file)
    examples, methods = _read_explanations(
        explanations_file, explanations_options, items, cells, labels, store
    )
    if OWN not in methods:
        warn(f"No method is named {OWN!r}. In study.toml, show the table's methods instead.")
    given = repr((items, examples, methods)).encode()
    with_examples = [name for name, method in methods.items() if method.items]
    draws = bool(with_examples) and RANDOM not in methods
    if draws:
        like = OWN if OWN in with_examples else min(with_examples)
        methods[RANDOM] = random_method(items, examples, methods[like], Random(seed))
        console.print(
            f"The table has no method {RANDOM!r}, so one was drawn from all its examples with seed "
            f"{seed}: for each item as many as {like!r} has, and never the item itself."
        )
    return Bundle(
        provenance=Provenance(
            data_hash=sha256(given).hexdigest(),
            settings={"imported": True, "random_drawn": draws, "picture_size": store.side},
            seed=seed if draws else None,
            versions=library_versions("pillow"),
        ),
        labels=labels,
        positive=positive,
        examples=examples,
        items=items,
        methods=methods,
    )


def random_method(
    items: Sequence[Item], examples: dict[str, Example], like: Method, rng: Random
) -> Method:
    pool = list({identity(example): key for key, example in examples.items()}.items())
    drawn = {}
    for item in items:
        count = len(like.items.get(item.id, ()))
        sample = rng.sample(pool, min(count + 1, len(pool)))
        if keys := [key for shown, key in sample if shown != identity(item)][:count]:
            drawn[item.id] = tuple(Pick(example=key) for key in keys)
    return Method(items=drawn)


def _read_items(
    path: Path, options: TableOptions, store: PictureStore
) -> tuple[tuple[Item, ...], dict[str, str]]:
    """The items, and each one's cell of text: advice that marks it counts from the cell's start."""
    table, problems = read_rows(path, _ITEMS, options)
    one_form(table, ["truth", "prediction"])
    blank_missing(table, ["tags"], path, options)
    predicted = table["prediction"] != ""
    blank_missing(table, ["prediction"], path, options, labels=table["truth"].unique())
    for line in table.index[predicted & (table["prediction"] == "")]:
        problems.at(line, "The prediction is missing.", "Fill it in, or delete the row.")
    first_lines = {key: line for line, key in table["id"].drop_duplicates().items()}
    for line, key in table["id"][table["id"].duplicated() & (table["id"] != "")].items():
        cause = f"The id {key!r} is also on line {first_lines[key]}."
        problems.at(line, cause, "Give each item its own id.")
    for column in ("truth", "prediction"):
        for line in table.index[table[column] == UNSURE][:1]:
            problems.at(line, f"The label {UNSURE!r} stands for 'no idea'.", "Rename it.")
    _check_spelling(table["prediction"], table["truth"], problems)
    stimuli = table_stimuli(table, path, store, problems)
    problems.raise_any()
    warn_of_lookalikes(table["truth"], path)
    items = tuple(
        Item(
            **dict(stimulus) | {"tags": split_tags(row["tags"])},
            id=row["id"],
            truth=row["truth"],
            prediction=row["prediction"],
        )
        for stimulus, row in zip(stimuli, table.to_dict("records"), strict=True)
    )
    cells = table.get("text as written", table["text"])
    return items, dict(zip(table["id"], cells, strict=True))


def _labels(items: Sequence[Item], positive: str | None, path: Path) -> tuple[str, ...]:
    truths = {item.truth for item in items}
    labels = truths | {item.prediction for item in items if item.prediction}
    if len(labels) < 2:
        cause = f"Every truth and prediction is {min(labels)!r}, so there is nothing to decide."
        raise UserError(cause, file=path, remedy="Add items of another class.")
    if positive is not None and len(labels) > 2:
        cause = f"--positive is for two labels, and there are {len(labels)}."
        raise UserError(cause, file=path, remedy="Leave the option out.")
    if positive is not None and positive not in labels:
        cause = f"--positive names {positive!r}, which is no label."
        raise UserError(cause, file=path, remedy=suggest(positive, sorted(labels)))
    if unseen := sorted(labels - truths):
        warn(f"{path}: {len(unseen)} predicted label(s) are no item's truth: {unseen[:5]}.")
    # Numbers in their own order, so that 2 comes before 10.
    return tuple(sorted(labels, key=lambda text: (len(text) * text.isdecimal(), text)))


def _read_explanations(
    path: Path,
    options: TableOptions,
    items: Sequence[Item],
    cells: Mapping[str, str],
    labels: Sequence[str],
    store: PictureStore,
) -> tuple[dict[str, Example], dict[str, Method]]:
    by_id = {item.id: item for item in items}
    table, problems = _read_advice_table(path, options, list(by_id), labels)
    shown = table[table["kind"] == DEFAULT_KIND]
    _check_spelling(shown["label"], labels, problems)
    stimuli = table_stimuli(shown, path, store, problems)
    reader = RowReader(path, by_id, cells, store, problems)
    in_rows = table[table["kind"].isin(row_types()) & table["item"].isin(by_id)]
    methods = {
        str(name): reader.method(rows, str(kind))
        for (name, kind), rows in in_rows.groupby(["method", "kind"])
    }
    problems.raise_any()
    warn_of_lookalikes(table["method"], path)
    examples, of_examples = _examples(shown, stimuli, list(by_id), path)
    methods = dict(sorted((methods | of_examples).items()))
    for name, method in methods.items():
        if left := [item.id for item in items if not method.explains(item)]:
            warn(
                f"Method {name!r} has no {method.kind} for {len(left):,} of the items, such as "
                f"{left[0]!r}. A study that shows it leaves them out."
            )
    return examples, methods


def _columns_by_kind() -> dict[str, tuple[str, ...]]:
    of_rows = {kind: tuple(row.model_fields) for kind, row in row_types().items()}
    return {DEFAULT_KIND: _EXAMPLE_COLUMNS} | of_rows


def _explanations() -> Columns:
    optional = dict.fromkeys(column for own in _columns_by_kind().values() for column in own)
    return Columns("explanations", ["item", "method"], ["kind", *optional])


def _read_advice_table(
    path: Path, options: TableOptions, ids: Sequence[str], labels: Sequence[str]
) -> tuple[pd.DataFrame, Problems]:
    columns = _explanations()
    table, problems = read_rows(path, columns, options, unless="kind")
    for column, known in {"item": ids, "label": labels, "method": ()}.items():
        one_form(table, [column], known)
    blank_missing(table, ["label"], path, options, labels=labels)
    blank_missing(table, [c for c in columns.optional if c not in ("text", "label")], path, options)
    written, folded = table.copy(), table["method"].map(loosely)
    table["method"] = table["method"].mask(folded.isin([OWN, RANDOM]), folded)
    table["kind"] = read_kinds(table, path, problems)
    repeats = pd.Series(False, table.index)
    for kind, own in _columns_by_kind().items():
        repeats |= (table["kind"] == kind) & written.duplicated(["item", "method", *own])
    if repeats.any():
        warn(
            f"{path}: Repeated rows are left out: {repeats.sum():,}, from line {repeats.idxmax()}."
        )
    unknown = table["item"][~table["item"].isin([*ids, ""])].drop_duplicates()
    for number, (line, key) in enumerate(unknown.items()):
        remedy = suggest(key, ids) if number == 0 else "Add the item, or correct the id."
        problems.at(line, f"No item has the id {key!r}.", remedy)
    return table[~repeats], problems


def _examples(
    table: pd.DataFrame, stimuli: Sequence[Stimulus], ids: Sequence[str], path: Path
) -> tuple[dict[str, Example], dict[str, Method]]:
    table = table.assign(stimulus=pd.Series(stimuli, table.index, object))
    for column in ("rank", "score"):
        table[column] = read_numbers(table, column, path)
    table = table.sort_values(["method", "rank", "score"], ascending=[True, True, False])
    examples: dict[str, Example] = {}
    picks: dict[str, dict[str, list[Pick]]] = defaultdict(lambda: defaultdict(list))
    for row in table.to_dict("records"):
        example = Example(**dict(row["stimulus"]), label=row["label"] or None)
        # The key is part of a study's version, so importing again in any release gives the same.
        form = pinned(example, "sample.bundle.examples.*", defaults=True)
        key = sha256(compact_json(form).encode()).hexdigest()[:16]
        examples[key] = example
        score = None if pd.isna(row["score"]) else row["score"]
        picks[row["method"]][row["item"]] += [
            Pick(example=key, score=score, note=row["note"] or None)
        ]
    methods = {
        method: Method(items={key: tuple(explained[key]) for key in ids if key in explained})
        for method, explained in picks.items()
    }
    return dict(sorted(examples.items())), methods


def _check_spelling(cells: "pd.Series[str]", labels: Iterable[str], problems: Problems) -> None:
    """Refuse `Cat` beside `cat`, or `1.0` beside `1`, which would pass for a class of its own."""
    known = {loosely(label): label for label in labels}
    for line, cell in cells[~cells.isin(labels)].drop_duplicates().items():
        if cell and (label := known.get(loosely(cell))):
            cause = f"The {cells.name} {cell!r} looks like the label {label!r}."
            problems.at(line, cause, "Write each label one way, in every row.")
