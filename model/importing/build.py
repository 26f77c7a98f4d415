"""A bundle from any model's items and any explainer's advice."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import pandas as pd

from model.data.pictures import PictureStore
from model.data.stimuli import CREDITS, identity
from model.importing.advice_table import EXAMPLES, OWN, RANDOM, advice_columns, read_advice_table
from model.importing.item_table import ITEMS, are_amounts, are_open, check_spelling, read_items
from model.importing.methods import MethodReader
from model.importing.options import NO_OPTIONS, ImportOptions
from protostudy.bundle import (
    Bundle,
    Example,
    Item,
    Method,
    Pick,
    Provenance,
    library_versions,
    write_bundle,
)
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import one_of_two, warn_of_lookalikes
from protostudy.helpers.table_options import NO_FLAGS, TableFlags
from protostudy.helpers.tables.numbers import read_numbers


def import_tables(
    folder: StudyFolder,
    items_file: Path,
    explanations_file: Path | None,
    options: ImportOptions = NO_OPTIONS,
    flags: TableFlags = NO_FLAGS,
    *,
    by_import: bool = True,
) -> Bundle:
    """Write the bundle, and return it. Unlike `build`, the command `import` has options to suggest,
    and serves the `own` starter, which shows the methods `own` and `random`."""
    of_items, of_explanations, of_credits = flags.for_each(ITEMS, advice_columns(), CREDITS)
    if not explanations_file and (options.method or options.kind or options.scores_for):
        cause = "--method, --kind and --scores-for are about the explanations."
        raise UserError(cause, remedy="Give their table with --explanations.")
    with TemporaryDirectory() as scratch:
        store = PictureStore(Path(scratch), options.picture_size, of_credits)
        items, untrimmed = read_items(items_file, of_items, store, options, hints=by_import)
        labels = _labels(items, items_file)
        positive = options.positive and one_of_two("--positive", options.positive, labels)
        examples: dict[str, Example] = {}
        methods: dict[str, Method] = {}
        if path := explanations_file:
            by_id = {item.id: item for item in items}
            table, problems = read_advice_table(path, of_explanations, options, by_id, labels)
            if not are_amounts([item.truth for item in items], labels):
                check_spelling(table["label"][table["kind"] == EXAMPLES], labels, problems)
            _turn_scores(table, options, by_id, labels, path)
            reader = MethodReader(by_id, untrimmed, store, problems)
            methods, examples = reader.methods(table), dict(sorted(reader.examples.items()))
            problems.raise_any()
            warn_of_lookalikes(table["method"], path)
            _warn_of_gaps(methods, items)
        given = repr((items, examples, methods)).encode()
        settings_text = folder.study_file.read_bytes() if folder.study_file.is_file() else b""
        if by_import and OWN not in methods and f'"{OWN}"'.encode() in settings_text:
            warn(f"No method is named {OWN!r}. In study.toml, show the table's methods instead.")
        drawn = _for_own_starter(items, examples, methods, options.seed) if by_import else {}
        settings = {"imported": True, "random_drawn": bool(drawn), "picture_size": store.side}
        bundle = Bundle(
            provenance=Provenance(
                data_hash=sha256(given).hexdigest(),
                settings=settings,
                seed=options.seed if drawn else None,
                versions=library_versions("pillow"),
            ),
            labels=labels,
            positive=positive or None,
            examples=examples,
            items=items,
            methods=methods | drawn,
        )
        write_bundle(folder, bundle, store.files)
    return bundle


def _for_own_starter(
    items: Sequence[Item], examples: dict[str, Example], methods: Mapping[str, Method], seed: int
) -> dict[str, Method]:
    """The method `random`, if the table has examples and lacks it."""
    with_examples = [name for name, method in methods.items() if method.items]
    if RANDOM in methods or not with_examples:
        return {}
    like = OWN if OWN in with_examples else min(with_examples)
    console.print(
        f"The table has no method {RANDOM!r}, so one was drawn from all its examples with seed "
        f"{seed}: for each item as many as {like!r} has, and never the item itself."
    )
    return {RANDOM: random_method(items, examples, methods[like], Random(seed))}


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


def _labels(items: Sequence[Item], path: Path) -> tuple[str, ...]:
    truths = {item.truth for item in items} - {""}
    predictions = {label for item in items for label in item.answers[bool(truths) :]}
    labels = truths.union(predictions, *(item.options for item in items))
    if truths and len(labels) < 2:
        cause = f"Every truth and prediction is {min(labels)!r}, so there is nothing to decide."
        raise UserError(cause, file=path, remedy="Add items of another class.")
    own_options = any(item.options for item in items)
    classes = not (are_open(truths) or are_amounts(truths, predictions) or own_options)
    if classes and (unseen := sorted(labels - truths)):
        warn(f"{path}: {len(unseen)} predicted label(s) are no item's truth: {unseen[:5]}.")
    # Numbers in their own order, so that 2 comes before 10.
    return tuple(sorted(labels, key=lambda text: (len(text) * text.isdecimal(), text)))


def _turn_scores(
    table: pd.DataFrame,
    stated: ImportOptions,
    items: Mapping[str, Item],
    labels: Sequence[str],
    path: Path,
) -> None:
    """Make scores speak for each prediction. What is for one of two labels is against the other."""
    rows = table[(table["kind"] != EXAMPLES) & (table["score"] != "")]
    if not stated.scores_for:
        if stated.kind and len(labels) == 2 and len(rows):
            warn(
                "A score above 0 is shown as speaking for the item's prediction. If it speaks for "
                "one label throughout, as SHAP's values do, add --scores-for LABEL."
            )
        return
    label = one_of_two("--scores-for", stated.scores_for, labels)
    predictions = [items[item].prediction for item in rows["item"]]
    if None in predictions and not all(rows["candidate"]):
        raise UserError("--scores-for needs the items' predictions.", remedy="Leave it out.")
    against = rows["candidate"].mask(rows["candidate"] == "", predictions) != label
    turned = 0 - read_numbers(rows, "score", path)[against]
    table.loc[turned.index, "score"] = turned.astype(str)


def _warn_of_gaps(methods: Mapping[str, Method], items: Sequence[Item]) -> None:
    # An edited copy is shown with its original's advice.
    advised = [item for item in items if not item.original]
    for name, method in methods.items():
        if left := [i.id for i in advised if not any(p.explains(i) for p in method.parts())]:
            warn(
                f"Method {name!r} has no {method.kind} for {len(left):,} of the items, such as "
                f"{left[0]!r}. A study that shows it leaves them out."
            )
