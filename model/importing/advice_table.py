"""Reading the table of explanations into rows that each have a known item, a method and a kind."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from model.data.stimuli import Problems, check_rows, family
from model.importing.formats import settle_formats
from model.importing.options import ImportOptions
from protostudy.advice import METHOD_KINDS
from protostudy.bundle import Item, Method
from protostudy.errors import UserError, suggest
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import loosely, one_form
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables.columns import Columns, MissingColumnsError, key
from protostudy.helpers.tables.missing import blank_missing
from protostudy.helpers.tables.numbers import read_numbers
from protostudy.helpers.tables.reading import read_table
from protostudy.helpers.text import some_of

OWN, RANDOM = "own", "random"
"""The methods that the `own` starter shows."""
EXAMPLES = Method().kind
"""The kind of the rows that name none."""

AS_WRITTEN = "text as written"
"""The untrimmed texts, in which highlights of prose count their positions."""

_BAR = ("text", "score")
_NO_FEATURES = ("basevalue", "basevalues", "expectedvalue", "id", "label", "truth", "prediction")
_MARKDOWN = r"(?m)\*\*\S|```|\]\(http|^(?:#+|[-*]|\d+\.) "


def advice_columns() -> Columns:
    """The columns of every kind of advice."""
    optional = dict.fromkeys(column for kind in METHOD_KINDS for column in _columns_of(kind))
    return Columns(
        "explanations",
        ["item", "method"],
        ["kind", "candidate", "of", *optional],
        families=["feature"],
        ids=["item"],
    )


def _columns_of(kind: str) -> tuple[str, ...]:
    row = METHOD_KINDS[kind].row
    return tuple(row.model_fields) if row else ("text", "image", "label", "rank", "score", "note")


def read_advice_table(
    path: Path,
    options: TableOptions,
    stated: ImportOptions,
    items: Mapping[str, Item],
    labels: Sequence[str],
) -> tuple[pd.DataFrame, Problems]:
    """A row with an unknown item or kind is left out, and is among the problems."""
    columns = advice_columns()
    table, problems = check_rows(_read(path, options, stated), path, columns, options)
    known_names = {"item": list(items), "label": labels, "candidate": labels, "method": ()}
    for column, known in known_names.items():
        one_form(table, [column], known)
    blank_missing(table, ["label", "candidate"], path, options, labels=labels)
    others = [column for column in columns.optional if column not in ("text", "label", "candidate")]
    blank_missing(table, others, path, options)
    table[AS_WRITTEN] = table.get(AS_WRITTEN, table["text"])
    if (repeats := table.drop(columns=AS_WRITTEN).duplicated()).any():
        count, first = repeats.sum(), repeats.idxmax()
        warn(f"{path}: Repeated rows are left out: {count:,}, from line {first}.")
    unknown = table["item"][~table["item"].isin([*items, ""])].drop_duplicates()
    for number, (line, item) in enumerate(unknown.items()):
        remedy = suggest(item, items) if number == 0 else "Add the item, or correct the id."
        problems.at(line, f"No item has the id {item!r}.", remedy)
    table = table[~repeats & table["item"].isin(items)]
    one_form(table, ["of"], table["method"].unique())
    for column in ("method", "of"):
        folded = table[column].map(loosely)
        table[column] = table[column].mask(folded.isin([OWN, RANDOM]), folded)
    if not table["kind"].any():
        _check_unstated_kind(table[table["text"] != ""], items, path, stated)
    table["kind"] = table["kind"].str.casefold().replace("", EXAMPLES)
    _check_candidates(table, items, labels, options, problems)
    settle_formats(table, ["text"], stated.format, options, problems)
    return _of_known_texts(_of_known_kinds(table, options, problems), options, problems), problems


def _read(path: Path, options: TableOptions, stated: ImportOptions) -> pd.DataFrame:
    """Fill in what is `stated`, and turn a column for each feature into a row for each bar."""
    columns, kind = advice_columns(), (stated.kind or "").casefold()
    if kind and kind not in METHOD_KINDS:
        cause = f"There is no advice of kind {kind!r}."
        raise UserError(cause, place="--kind", remedy=suggest(kind, METHOD_KINDS))
    if stated.method:
        columns = replace(columns, required=["item"], optional=["method", *columns.optional])
        # `--column item=1` alone would otherwise mean that the table has no header.
        if options.header is None and all(k == "item" for k, v in options.columns.items() if v):
            options = options.model_copy(update={"header": True})
    may_be_wide = _columns_of(kind or EXAMPLES) == _BAR
    try:
        wanted = replace(columns, keep_others=may_be_wide, as_written=["text"] * (not may_be_wide))
        table = read_table(path, wanted, options)
    except MissingColumnsError as error:
        remedy = f"If the table holds one method, name it and its kind, as with --method {OWN} "
        remedy = f"{remedy}--kind weights. " * ("method" in error.absent) + error.remedy
        raise UserError(error.cause, file=path, place=error.place, remedy=remedy) from None
    for column, value in {"method": (stated.method or "").strip(), "kind": kind}.items():
        if value:
            _fill(table, column, value, path, options)
    if may_be_wide and not set(_BAR) <= set(table):
        return _bars_from_columns(table, path, options)
    return table.loc[:, [name in (columns.find(name), AS_WRITTEN) for name in table.columns]]


def _fill(table: pd.DataFrame, column: str, value: str, path: Path, options: TableOptions) -> None:
    for line, cell in table[column].drop_duplicates().items() if column in table else ():
        if loosely(cell) not in ("", loosely(value)):
            cause = f"The {column} is {cell!r:.60} here, and --{column} says {value!r}."
            remedy = f"Leave the option out. {options.how_to_skip(column)}"
            raise UserError(cause, file=path, place=f"line {line}", remedy=remedy)
    table[column] = value


def _bars_from_columns(table: pd.DataFrame, path: Path, options: TableOptions) -> pd.DataFrame:
    """From a row for each item and a column for each feature, as `shap` gives its values."""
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
    for name in names:
        table[name] = table[name].where(read_numbers(table, name, path, hint=remedy).notna(), "")
    console.print(f"Each of these columns gives a bar: {some_of(names, 60)}.")
    bars = {
        f"{line}, column {name!r}": {k: row[k] for k in keys}
        | {"text": name.removeprefix("feature:"), "score": row[name]}
        for line, row in table.to_dict("index").items()
        for name in names
        if row[name]
    }
    return pd.DataFrame.from_dict(bars, orient="index", columns=[*keys, *_BAR])


def _check_unstated_kind(
    table: pd.DataFrame, items: Mapping[str, Item], path: Path, stated: ImportOptions
) -> None:
    """Refuse rows that would be shown as examples by default, and look like prose or bars."""
    texts = pd.Series({item.id: item.text or "" for item in items.values()})
    plain_items = not texts.str.contains(_MARKDOWN).any()
    remedy = f"Name their kind with --kind or in a column 'kind': {', '.join(METHOD_KINDS)}."
    for method, rows in table.groupby("method"):
        doubts = {
            "are in Markdown": plain_items and rows["text"].str.contains(_MARKDOWN).mean() > 0.5
        }
        if bare := not rows[["label", "image", *family(rows, "feature").values()]].any(axis=None):
            pairs = zip(rows["text"], rows["item"].map(texts), strict=True)
            quoted = sum(part.casefold() in whole.casefold() for part, whole in pairs)
            single = rows["item"].is_unique and not rows[["rank", "score"]].any(axis=None)
            doubts |= {
                "are texts, and the items are not": not texts.any(),
                "are words of their own item": quoted > len(rows) / 2,
                "have one text for each item": single and method not in (OWN, RANDOM),
                "have no labels": bool(stated.method),
            }
        for doubt in filter(doubts.get, doubts):
            cause = f"The rows of method {method!r} {doubt}, so they may not be examples."
            raise UserError(cause, file=path, place=f"line {rows.index[0]}", remedy=remedy)
        if bare:
            warn(f"{path}: The rows of method {method!r} are read as examples. {remedy}")


def _of_known_kinds(table: pd.DataFrame, options: TableOptions, problems: Problems) -> pd.DataFrame:
    known = table["kind"].isin(METHOD_KINDS)
    for line, kind in table["kind"][~known].drop_duplicates().items():
        remedy = f"{suggest(kind, METHOD_KINDS)} {options.how_to_skip('kind')}"
        problems.at(line, f"There is no advice of kind {kind!r}.", remedy)
    methods = table[known].drop_duplicates(["method", "kind"])["method"]
    for line, method in methods[methods.duplicated()].items():
        cause = f"The method {method!r} has rows of two kinds."
        problems.at(line, cause, "Give all of a method's rows one `kind`.")
    return table[known]


def _of_known_texts(table: pd.DataFrame, options: TableOptions, problems: Problems) -> pd.DataFrame:
    """Leave out each method whose column `of` does not lead to one text for each row."""
    prose = table[(table["kind"] == "prose") & (table["candidate"] == "")]
    texts = Counter(zip(prose["method"], prose["item"], strict=True))
    names, faulty = list(prose["method"].unique()), set()
    first = dict(table.drop_duplicates("method")[["method", "of"]].to_numpy())
    marking = table[table["method"].isin(table["method"][table["of"] != ""])]
    for line, row in marking.drop_duplicates(["method", "of", "item", "candidate"]).iterrows():
        method, of, count = row["method"], row["of"], texts[row["of"], row["item"]]
        if not METHOD_KINDS[row["kind"]].marks_prose or row["candidate"]:
            cause = "Only highlights without a candidate can be `of` another method."
            remedy = f"Empty the cell. {options.how_to_skip('of')}"
        elif of != first[method]:
            cause = f"The rows of method {method!r} differ in `of`."
            remedy = "Give the highlights of each text a method of their own."
        elif of not in names:
            cause = f"There is no method of prose named {of!r:.60}."
            remedy = suggest(of, names) if names else "Add its rows to this table."
        elif count != 1:
            cause = f"The method {of!r} has {count} rows for item {row['item']!r}."
            remedy = "Give it one, in whose text the highlights count."
        else:
            continue
        if method not in faulty:
            problems.at(line, cause, remedy)
        faulty.add(method)
    return table[~table["method"].isin(faulty)]


def _check_candidates(
    table: pd.DataFrame,
    items: Mapping[str, Item],
    labels: Sequence[str],
    options: TableOptions,
    problems: Problems,
) -> None:
    named = table[table["candidate"] != ""]
    for line, row in named.drop_duplicates(["item", "candidate"]).iterrows():
        if row["candidate"] not in (known := items[row["item"]].options or labels):
            cause = f"The candidate {row['candidate']!r:.60} is no label of item {row['item']!r}."
            remedy = f"{suggest(row['candidate'], known)} Or list it in the item's `options`."
            problems.at(line, cause, f"{remedy} {options.how_to_skip('candidate')}")
    unnamed = table[(table["candidate"] == "") & table["method"].isin(named["method"])]
    for line, method in unnamed["method"].drop_duplicates().items():
        cause = f"The method {method!r} has rows with a candidate, and this one has none."
        problems.at(line, cause, "Fill it in, or give such rows a method of their own.")
