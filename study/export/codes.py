"""Joining a study's table of codes to the answers in its export."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from sqlalchemy import select

from protostudy.errors import UserError
from protostudy.export import Export
from protostudy.folders import StudyFolder
from protostudy.formats.codebook import OUTCOME
from protostudy.formats.modes import Mode
from protostudy.helpers.cli import warn
from protostudy.helpers.tables.numbers import as_number
from protostudy.helpers.text import listed, some_of
from study.definition.codes import CodeTable, code_of, folded, read_codes
from study.export.code_values import Coded, outcomes_in
from study.export.outcomes import add_outcomes
from study.participation.status import WITHOUT_CONSENT, status
from study.storage.tables import Participant, db

Row = Mapping[Any, Any]

_TELLING_APART = ("phase", "condition", "position")
"""Read only where a participant met an item twice, so that blind coders need not see them."""
_NOT_COMPARED = ["participant", "item", "condition", "excluded", "response", "first_response"]
"""A copy's cells may rightly differ from the export's in these."""
_MOST_LINES = 5


def with_codes(exports: Sequence[Export]) -> list[Export]:
    """Versions of a study in one mode, with a column `outcome:NAME` for each of its codes."""
    if not (table := read_codes(StudyFolder.named(exports[0].manifest.study).path)):
        return list(exports)
    in_mode, exported = _whose_rows(table, exports)
    # Every version gets the same outcomes, so that versions can be pooled.
    found = [
        each for _, own in table.codes[in_mode].items() for each in outcomes_in(own, table.file)
    ]
    coded = _spelt_as_planned(found, exports[0])
    answers = pd.concat([export.responses for export in exports], keys=range(len(exports)))
    lines = _lines_of(answers, table, exported)
    columns = {each.outcome: lines.map(each.cells).fillna("").astype(str) for each in coded}
    _warn_of_changed_copies(answers, lines, table)
    _warn_of_uncoded(answers, columns, table)
    meanings = {each.outcome: each.meaning for each in coded}
    return [
        add_outcomes(export, {name: list(cells[own]) for name, cells in columns.items()}, meanings)
        for number, export in enumerate(exports)
        for own in [answers.index.get_level_values(0) == number]
    ]


def _whose_rows(
    table: CodeTable, exports: Sequence[Export]
) -> tuple["pd.Series[bool]", "pd.Series[bool]"]:
    """The rows of people in the exports' mode, and those that should match an exported answer."""
    manifest, who = exports[0].manifest, table.copied["participant"].str.lower()
    known = select(
        Participant.pseudonym,
        Participant.mode,
        Participant.version,
        status(exports[0].design.exclusion),
    ).where(Participant.study == manifest.study)
    rows = [tuple(row) for row in db.session.execute(known)]
    people = pd.DataFrame(rows, columns=["who", "mode", "version", "status"]).set_index("who")
    gone = who.map(people["status"]).isin(WITHOUT_CONSENT)
    if gone.any():
        cause = f"These rows are left out, since {some_of(list(who[gone].unique()))} withdrew."
        remedy = "Delete the rows, here and in any copy."
        _warn_at(table.file, list(who.index[gone]), cause, remedy)
    mode = who.map(people["mode"])
    # Simulated participants are erased, so only the table knows which mode they were in.
    mode = mode.where(mode.notna(), table.copied.get("mode", ""))
    in_mode = ~gone & ~mode.isin({*get_args(Mode)} - {manifest.mode})
    elsewhere = set(people["version"]) - {export.manifest.version for export in exports}
    known_here = in_mode & who.isin(people.index)
    return known_here, in_mode & ~who.map(people["version"]).isin(elsewhere)


def _spelt_as_planned(coded: Sequence[Coded], export: Export) -> list[Coded]:
    """A plan is frozen before anyone has chosen between “Warm” and “warm”."""
    plan = export.design.analysis
    named = [*plan.covariates, *(each.outcome or "" for each in plan.questions.values())]
    planned = {folded(name): name for name in named}
    return [c._replace(outcome=planned.get(folded(c.outcome), c.outcome)) for c in coded]


def _lines_of(
    answers: pd.DataFrame, table: CodeTable, wanted: "pd.Series[bool]"
) -> "pd.Series[Any]":
    """For each answer, the line of the table that codes it, or 0."""
    by_person: dict[str, list[Row]] = defaultdict(list)
    keys = ["participant", "item", *_TELLING_APART]
    for at, answer in enumerate(answers[keys].to_dict("records")):
        by_person[answer["participant"]].append(answer | {"at": at})
    lines, strays = [0] * len(answers), []
    rows = table.copied.filter(keys)[wanted]
    for line, row in zip(rows.index, rows.to_dict("records"), strict=True):
        if not (fitting := _fitting(row, by_person[row["participant"].lower()])):
            strays.append(line)
            continue
        about = f"participant {row['participant']} and item {row['item']!r}"
        if len(fitting) > 1:
            column = next(c for c in keys if len({answer[c] for answer in fitting}) > 1)
            cause = f"There are {len(fitting)} answers for {about}."
            remedy = f"Say which is meant in a column {column}, as in responses.csv."
            raise UserError(cause, file=table.file, place=f"line {line}", remedy=remedy)
        if earlier := lines[fitting[0]["at"]]:
            cause = f"The answer for {about} is also coded on line {earlier}."
            remedy = "Keep one row. Give each coder columns of their own."
            raise UserError(cause, file=table.file, place=f"line {line}", remedy=remedy)
        lines[fitting[0]["at"]] = line
    if strays:
        who, item = rows.loc[strays[0], ["participant", "item"]]
        cause = f"These rows match no answer, and are left out. The first has participant {who!r} "
        remedy = "Write both as they are in responses.csv."
        _warn_at(table.file, strays, f"{cause}and item {item!r}.", remedy)
    return pd.Series(lines, answers.index)


def _fitting(row: Row, answers: list[Row]) -> list[Row]:
    def alike(column: str) -> list[Row]:
        # The export puts ' before what looks like a formula, and a spreadsheet makes 7 of 007.
        given = row[column].removeprefix("'")
        exact = [answer for answer in answers if answer[column] in (row[column], given)]
        if exact or (number := as_number(given)) is None:
            return exact
        return [answer for answer in answers if as_number(answer[column]) == number]

    answers = alike("item")
    for column in _TELLING_APART:
        if len(answers) > 1 and row.get(column):
            answers = alike(column)
    return answers


def _warn_of_changed_copies(
    answers: pd.DataFrame, lines: "pd.Series[Any]", table: CodeTable
) -> None:
    """A coder may well name a column `correct` or `rating`, as the export names its own."""
    own = answers.reindex(columns=table.copied.columns.difference(_NOT_COMPARED)).fillna("")
    for column, exported in own.items():
        pairs = zip(lines, lines.map(table.copied[column]).fillna(""), exported, strict=True)
        if changed := sorted(line for line, new, old in pairs if new and not _same(new, old)):
            cause = f"The name {column!r} is one that exports use, so these values are ignored."
            remedy = f"If it is a code, give it another name, such as {OUTCOME}{column}."
            _warn_at(table.file, changed, cause, remedy)


def _same(copied: str, exported: str) -> bool:
    """A spreadsheet may round a number, or write it as its language does."""
    if copied == exported or folded(copied.removeprefix("'")) == folded(exported):
        return True
    one, other = as_number(copied.replace(",", ".")), as_number(exported)
    return one is not None and other is not None and math.isclose(one, other, abs_tol=0.01)


def _warn_of_uncoded(
    answers: pd.DataFrame, columns: Mapping[str, "pd.Series[str]"], table: CodeTable
) -> None:
    filled = {folded(code_of(name)): cells != "" for name, cells in columns.items()}
    gaps = []
    for code in dict.fromkeys(map(code_of, table.codes.columns)):
        coded = filled.get(folded(code), pd.Series(False, answers.index))
        # A code may be meant for one task only.
        tasks = answers["task"][coded]
        due = coded[(answers["excluded"] == "0") & (answers["task"].isin(tasks) | tasks.empty)]
        if not due.all():
            gaps.append(f"{code.removeprefix(OUTCOME)!r} for {(~due).sum():,} of {len(due):,}")
    if gaps:
        cause, remedy = f"Usable answers lack a code: {listed(gaps)}.", "They count as missing."
        warn(UserError(cause, file=table.file, remedy=remedy))
    elif table.codes.columns.empty:
        cause, remedy = "The table has no codes.", "Add a column for each, under a name of its own."
        warn(UserError(cause, file=table.file, remedy=remedy))


def _warn_at(file: Path, lines: Sequence[object], cause: str, remedy: str) -> None:
    named, more = [str(line) for line in lines[:_MOST_LINES]], len(lines) - _MOST_LINES
    place = f"line{'s' * (len(lines) > 1)} {listed(named + [f'{more:,} more'] * (more > 0))}"
    warn(UserError(cause, file=file, place=place, remedy=remedy))
