"""A table from elsewhere as an export would have it."""

from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import pandas as pd

from analysis.outside.factors import Factors, cross
from analysis.outside.filters import describe, passing
from analysis.outside.roles import Roles, bare
from analysis.responses import LABELLED, LATER_NUMBERS, NO, OPTIONAL, REQUIRED, YES
from protostudy.errors import UserError, suggest
from protostudy.helpers.spelling import lookalikes, one_form
from protostudy.helpers.table_options import TableOptions
from protostudy.helpers.tables import (
    MISSING,
    Columns,
    MissingColumnsError,
    blank_missing,
    read_numbers,
    read_table,
)
from protostudy.helpers.text import listed
from protostudy.tasks import TASK_KINDS

_KNOWN = Columns("answers", (), (*REQUIRED, *OPTIONAL, "correct"), families=["factor"])
_MARKS = dict.fromkeys([*YES, "right", "correct"], "right") | {"": ""}
_MARKS |= dict.fromkeys([*NO, "wrong", "incorrect"], "wrong")
_MOSTLY_LABELS = 0.9


@dataclass
class OutsideTable:
    """Its names have one form, it has no `NA`, and its conditions cross its factors."""

    rows: pd.DataFrame
    named: pd.DataFrame
    """The columns that the options name, as they name them."""
    marked: bool
    """It says only whether each answer is right. Its responses are then `right` and `wrong`."""
    factors: dict[str, Factors] = field(default_factory=dict)
    """By task, where the empty name stands for the default."""
    doubts: list[str] = field(default_factory=list)
    selection: str = ""


def read_answers(file: Path, options: TableOptions, roles: Roles, any_label: bool) -> OutsideTable:
    ours = {written: _KNOWN.find(bare(written)) or bare(written) for written in roles.columns}
    rows, marked = _read(file, options, list(dict.fromkeys(ours.values())), bool(roles.factors))
    factors = {bare(written): ours[written] for written in roles.factors}
    factors = factors or {
        bare(column): column for column in rows.columns if column.startswith("factor:")
    }
    one_form(rows, LABELLED)
    one_form(rows, ["participant", "item", "condition", "task", "stratum", *factors.values()])
    named = pd.DataFrame({written: rows[column] for written, column in ours.items()}, rows.index)
    kept = passing(named, roles.filters, file)
    table = OutsideTable(rows[kept].copy(), named[kept].copy(), marked)
    if roles.where:
        where = describe(roles.filters)
        table.selection = f"Only rows with {where} were analysed: {kept.sum():,} of {len(kept):,}."
        table.doubts.append(table.selection)
    levels = pd.DataFrame({name: table.rows[c] for name, c in factors.items()}, table.rows.index)
    blank_missing(table.rows, [c for c in OPTIONAL if c not in LABELLED], file, options)
    blank_missing(levels, factors, file, options)
    blank_missing(table.named, roles.covariates, file, options)
    if marked:
        _from_marks(table, file, options)
    else:
        _from_labels(table, file, options, any_label)
    _read_later_numbers(table, file)
    if roles.kind:
        table.rows["kind"] = roles.kind
    elif not any_label:
        _recognise_amounts(table, file)
    if factors:
        _cross_each_task(table, levels, file)
    return table


def _read(
    file: Path, options: TableOptions, further: list[str], has_factors: bool
) -> tuple[pd.DataFrame, bool]:
    aliases = {
        name: [f"factor:{name}", f"meta:{name}"] for name in further if not _KNOWN.find(name)
    }

    def read(*scored_by: str) -> pd.DataFrame:
        required = ["participant", "item", *["condition"] * (not has_factors), *scored_by, *further]
        columns = replace(_KNOWN, required=list(dict.fromkeys(required)), aliases=aliases)
        return read_table(file, columns, options)

    try:
        return read("response", "truth"), False
    except MissingColumnsError as with_labels:
        try:
            return read("correct"), True
        except MissingColumnsError as with_marks:
            marks_are_nearer = (
                with_marks.found >= with_labels.found and "'correct'" not in with_marks.cause
            )
            raise (with_marks if marks_are_nearer else with_labels) from None


def _from_labels(table: OutsideTable, file: Path, options: TableOptions, any_label: bool) -> None:
    rows, truths = table.rows, table.rows["truth"].unique()
    # With --any-label, "None" may be a choice, as in "none of these".
    usual = MISSING if any_label else (*MISSING, "None")
    blank_missing(rows, ["response", "first_response"], file, options, labels=truths, usual=usual)
    blank_missing(rows, ["model_prediction"], file, options, labels=truths)


def _from_marks(table: OutsideTable, file: Path, options: TableOptions) -> None:
    blank_missing(table.rows, ["correct"], file, options)
    written = table.rows["correct"]
    if len(strays := written[~written.str.casefold().isin(_MARKS)]):
        cause = f"{strays.iloc[0]!r:.60} in column 'correct' is neither right nor wrong."
        remedy = suggest(strays.iloc[0], ["1", "0", "true", "false"])
        raise UserError(cause, file=file, place=f"line {strays.index[0]}", remedy=remedy)
    if unread := [column for column in LABELLED if column in table.rows]:
        table.doubts += [
            f"Without both 'response' and 'truth', only 'correct' is scored, and not "
            f"{listed(unread)}."
        ]
    rows = table.rows.drop(columns=[*unread, "kind", "example_labels"], errors="ignore")
    table.rows = rows.assign(response=written.str.casefold().map(_MARKS), truth="right")


def _read_later_numbers(table: OutsideTable, file: Path) -> None:
    rows = table.rows
    if "opened" in rows:
        words = dict.fromkeys(YES, "1") | dict.fromkeys(NO, "0")
        rows["opened"] = rows["opened"].str.casefold().replace(words)
    for column in filter(rows.__contains__, LATER_NUMBERS):
        if not _fits(rows, column, file):
            wanted = "1 or 0" if column == "opened" else "a number"
            table.doubts += [f"Column {column!r} is ignored, since not every cell is {wanted}."]
            del rows[column]


def _fits(rows: pd.DataFrame, column: str, file: Path) -> bool:
    try:
        numbers = read_numbers(rows, column, file).dropna()
    except UserError:
        return False
    return bool((numbers.isin([0, 1]) if column == "opened" else numbers.abs() < 1e12).all())


def _recognise_amounts(table: OutsideTable, file: Path) -> None:
    """Numbers that are often neither truth nor prediction are estimates. A rare one is a slip."""
    rows = table.rows
    if "kind" in rows:
        return
    try:
        columns = filter(rows.__contains__, ("response", "truth", "model_prediction"))
        responses, *labels = (read_numbers(rows, column, file) for column in columns)
    except UserError:
        return
    if (
        responses.dropna().isin(pd.concat(labels)).mean() < _MOSTLY_LABELS
        and responses.nunique() > 3
    ):
        rows["kind"] = kind = next(name for name, kind in TASK_KINDS.items() if kind.numeric)
        table.doubts += [
            f"The answers are numbers, so they are scored by absolute error, as with "
            f"--kind {kind}. If they are labels, add --any-label."
        ]


def _cross_each_task(table: OutsideTable, levels: pd.DataFrame, file: Path) -> None:
    rows = table.rows.reindex(columns=["task", "condition"], fill_value="")
    for task, own in rows.groupby("task", sort=False):
        conditions, cells = cross(own["condition"], levels.loc[own.index], file)
        rows.loc[own.index, "condition"], table.factors[str(task)] = conditions, cells
    table.rows["condition"] = rows["condition"]
    table.doubts += [doubt for factor in levels for doubt in islice(lookalikes(levels[factor]), 3)]
    real = {factor for task in table.factors.values() for cell in task.values() for factor in cell}
    table.doubts += [
        f"The factor {factor!r} has fewer than two levels, so it has no effect to test."
        for factor in levels
        if factor not in real and levels[factor].any()
    ]
