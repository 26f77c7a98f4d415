"""A bundle from any model's items and any explainer's advice."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from random import Random

import pandas as pd

from model.data.pictures import PictureStore
from model.data.stimuli import (
    CREDITS,
    Problems,
    family,
    identity,
    skip_if_foreign,
    table_stimuli,
)
from model.importing.advice_rows import DEFAULT_KIND, RowReader, read_kinds, row_types
from model.importing.advice_table import (
    NOTHING_STATED,
    OWN,
    RANDOM,
    Stated,
    advice_columns,
    check_unstated_kind,
    columns_by_kind,
    read_advice_rows,
)
from model.importing.item_table import ITEMS, are_amounts, check_spelling, read_items
from protostudy.advice import METHOD_KINDS
from protostudy.bundle import (
    Bundle,
    Example,
    Item,
    Method,
    Pick,
    Provenance,
    Stimulus,
    library_versions,
)
from protostudy.errors import UserError, suggest
from protostudy.formats.pinned import compact_json, pinned
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import as_known, loosely, one_form, warn_of_lookalikes
from protostudy.helpers.table_options import AS_USUAL, TableOptions
from protostudy.helpers.tables import Columns, blank_missing, read_numbers

_Parts = dict[tuple[str, str], Method]
"""By method and candidate, which is empty for advice about the item itself."""


def tables() -> tuple[Columns, Columns, Columns]:
    """The items, the explanations, and the credits beside either."""
    return ITEMS, advice_columns(), CREDITS


def import_bundle(
    items_file: Path,
    explanations_file: Path | None,
    store: PictureStore,
    positive: str | None,
    seed: int,
    items_options: TableOptions = AS_USUAL,
    explanations_options: TableOptions = AS_USUAL,
    wanted: Collection[str] = (OWN, RANDOM),
    stated: Stated = NOTHING_STATED,
) -> Bundle:
    """`wanted` has the starter's methods that the study may show."""
    items, cells = read_items(items_file, items_options, store, stated.confidence_of)
    positive = positive and as_known(positive, (item.truth for item in items))
    labels = _labels(items, positive, items_file)
    examples, methods = (
        _read_explanations(
            explanations_file, explanations_options, stated, items, cells, labels, store
        )
        if explanations_file
        else ({}, {})
    )
    if OWN in wanted and OWN not in methods:
        warn(f"No method is named {OWN!r}. In study.toml, show the table's methods instead.")
    given = repr((items, examples, methods)).encode()
    with_examples = [name for name, method in methods.items() if method.items]
    draws = bool(with_examples) and RANDOM in wanted and RANDOM not in methods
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


def _labels(items: Sequence[Item], positive: str | None, path: Path) -> tuple[str, ...]:
    truths = {item.truth for item in items}
    predictions = {label for item in items for label in item.answers[1:]}
    labels = truths.union(predictions, *(item.options for item in items))
    if len(labels) < 2:
        cause = f"Every truth and prediction is {min(labels)!r}, so there is nothing to decide."
        raise UserError(cause, file=path, remedy="Add items of another class.")
    if positive is not None and len(labels) > 2:
        cause = f"--positive is for two labels, and there are {len(labels)}."
        raise UserError(cause, file=path, remedy="Leave the option out.")
    if positive is not None and positive not in labels:
        cause = f"--positive names {positive!r}, which is no label."
        raise UserError(cause, file=path, remedy=suggest(positive, sorted(labels)))
    classes = not (are_amounts(truths, predictions) or any(item.options for item in items))
    if classes and (unseen := sorted(labels - truths)):
        warn(f"{path}: {len(unseen)} predicted label(s) are no item's truth: {unseen[:5]}.")
    # Numbers in their own order, so that 2 comes before 10.
    return tuple(sorted(labels, key=lambda text: (len(text) * text.isdecimal(), text)))


def _read_explanations(
    path: Path,
    options: TableOptions,
    stated: Stated,
    items: Sequence[Item],
    cells: Mapping[str, str],
    labels: Sequence[str],
    store: PictureStore,
) -> tuple[dict[str, Example], dict[str, Method]]:
    by_id = {item.id: item for item in items}
    table, problems = _read_advice_table(path, options, stated, items, labels)
    shown = table[table["kind"] == DEFAULT_KIND]
    if not are_amounts([item.truth for item in items], labels):
        check_spelling(shown["label"], labels, problems)
    _check_candidates(table, by_id, labels, problems)
    stimuli = table_stimuli(shown, path, store, problems)
    reader = RowReader(path, by_id, cells, store, problems)
    in_rows = table[table["kind"].isin(row_types()) & table["item"].isin(by_id)]
    if stated.scores_for:
        in_rows = _for_predictions(
            in_rows, as_known(stated.scores_for, labels), by_id, labels, path
        )
    elif stated.kind and len(labels) == 2 and in_rows["score"].any():
        warn(
            "A score above 0 is shown as speaking for the item's prediction. If it speaks for one "
            "label throughout, as SHAP's values do, add --scores-for LABEL."
        )
    parts: _Parts = {
        (str(name), str(candidate)): reader.method(rows, str(kind))
        for (name, candidate, kind), rows in in_rows.groupby(["method", "candidate", "kind"])
    }
    problems.raise_any()
    warn_of_lookalikes(table["method"], path)
    examples, of_examples = _examples(shown, stimuli, list(by_id), path)
    methods = _whole_methods(parts | of_examples)
    # An edited copy is shown with its original's advice.
    advised = [item for item in items if not item.original]
    for name, method in methods.items():
        if left := [i.id for i in advised if not any(p.explains(i) for p in method.parts())]:
            warn(
                f"Method {name!r} has no {method.kind} for {len(left):,} of the items, such as "
                f"{left[0]!r}. A study that shows it leaves them out."
            )
    return examples, methods


def _for_predictions(
    rows: pd.DataFrame, label: str, items: Mapping[str, Item], labels: Sequence[str], path: Path
) -> pd.DataFrame:
    """What speaks for one of two labels speaks against the other."""
    if label not in labels or len(labels) != 2:
        cause = f"--scores-for names {label!r}, which is not one of two labels."
        remedy = suggest(label, labels) if len(labels) == 2 else "Leave the option out."
        raise UserError(cause, remedy=remedy)
    about = rows["candidate"].mask(
        rows["candidate"] == "", [items[i].prediction for i in rows["item"]]
    )
    turned = (0 - read_numbers(rows, "score", path)).map(str)
    return rows.assign(score=rows["score"].where((about == label) | (rows["score"] == ""), turned))


def _whole_methods(parts: _Parts) -> dict[str, Method]:
    candidates: dict[str, dict[str, Method]] = defaultdict(dict)
    for (name, candidate), part in sorted(parts.items(), key=lambda found: found[0]):
        candidates[name][candidate] = part
    return {
        name: own.get("") or Method(kind=next(iter(own.values())).kind, candidates=own)
        for name, own in candidates.items()
    }


def _check_candidates(
    table: pd.DataFrame, items: Mapping[str, Item], labels: Sequence[str], problems: Problems
) -> None:
    named = table[(table["candidate"] != "") & table["item"].isin(items)]
    for line, row in named.drop_duplicates(["item", "candidate"]).iterrows():
        if row["candidate"] not in (known := items[row["item"]].options or labels):
            cause = f"The candidate {row['candidate']!r:.60} is no label of item {row['item']!r}."
            remedy = f"{suggest(row['candidate'], known)} Or list it in the item's `options`."
            problems.at(line, cause, remedy)
    unnamed = table[(table["candidate"] == "") & table["method"].isin(named["method"])]
    for line, method in unnamed["method"].drop_duplicates().items():
        cause = f"The method {method!r} has rows with a candidate, and this one has none."
        problems.at(line, cause, "Fill it in, or give such rows a method of their own.")


def _read_advice_table(
    path: Path, options: TableOptions, stated: Stated, items: Sequence[Item], labels: Sequence[str]
) -> tuple[pd.DataFrame, Problems]:
    columns, ids = advice_columns(), [item.id for item in items]
    table, problems = read_advice_rows(path, options, stated)
    for column, known in {"item": ids, "label": labels, "candidate": labels, "method": ()}.items():
        one_form(table, [column], known)
    blank_missing(table, ["label", "candidate"], path, options, labels=labels)
    others = [column for column in columns.optional if column not in ("text", "label", "candidate")]
    blank_missing(table, others, path, options)
    skip_if_foreign(table, "candidate", table["candidate"].isin(labels), path)
    written, folded = table.copy(), table["method"].map(loosely)
    table["method"] = table["method"].mask(folded.isin([OWN, RANDOM]), folded)
    unstated = not table["kind"].str.casefold().isin(METHOD_KINDS).any()
    table["kind"] = read_kinds(table, path, problems)
    if unstated:
        filled = (table["kind"] == DEFAULT_KIND) & (table["text"] != "") & table["item"].isin(ids)
        check_unstated_kind(table[filled], items, path, stated)
    repeats = pd.Series(False, table.index)
    for kind, own in columns_by_kind().items():
        same = ["item", "method", "candidate", *own, *family(table, "feature").values()]
        repeats |= (table["kind"] == kind) & written.duplicated(same)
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
) -> tuple[dict[str, Example], _Parts]:
    table = table.assign(stimulus=pd.Series(stimuli, table.index, object))
    for column in ("rank", "score"):
        table[column] = read_numbers(table, column, path)
    table = table.sort_values(["method", "rank", "score"], ascending=[True, True, False])
    examples: dict[str, Example] = {}
    picks: dict[tuple[str, str], dict[str, list[Pick]]] = defaultdict(lambda: defaultdict(list))
    for row in table.to_dict("records"):
        example = Example(**dict(row["stimulus"]), label=row["label"] or None)
        # The key is part of a study's version, so importing again in any release gives the same.
        form = pinned(example, "sample.bundle.examples.*", defaults=True)
        key = sha256(compact_json(form).encode()).hexdigest()[:16]
        examples[key] = example
        score = None if pd.isna(row["score"]) else row["score"]
        picks[row["method"], row["candidate"]][row["item"]] += [
            Pick(example=key, score=score, note=row["note"] or None)
        ]
    methods = {
        method: Method(items={key: tuple(explained[key]) for key in ids if key in explained})
        for method, explained in picks.items()
    }
    return dict(sorted(examples.items())), methods
