"""What people are asked on each trial: an opinion, and any further questions.

A choice gets a column for each option, `share=OPTION` or `question:NAME=OPTION`. It is 1 where the
option was chosen, and empty where it was not on offer.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.covariates import ticked
from analysis.outcomes.base import OPTION, QUESTION, SHARE, Trials, option_names
from protostudy.bundle import MOST_OPTIONS, UNSURE
from protostudy.design.tasks import Task
from protostudy.export import Export
from protostudy.helpers.tables.numbers import as_number, read_numbers

_MOST_POINTS = 11
_TIMES_EACH = 4
"""On average, how often each answer to a table's question must occur if it is not to be text."""


@dataclass(frozen=True)
class Asked:
    name: str
    """Its outcome's name or, for a choice, how the names of its options' outcomes start."""
    kind: str
    """`choice`, `multiple`, `scale` or `number`."""
    options: tuple[str, ...] = ()
    ends: tuple[float, float] | None = None
    """A scale's first and last point, if they are known."""
    note: str | None = None

    @property
    def outcomes(self) -> list[str]:
        return [f"{self.name}{OPTION}{option}" for option in self.options] or [self.name]


Read = tuple[Asked, pd.DataFrame]
"""With the columns of its outcomes."""


def asked_by_design(task: Task, rows: pd.DataFrame, export: Export, file: Path) -> Iterator[Read]:
    """`rows` are the task's, as the export has them."""
    trials = Trials(export.design, next(iter(task.conditions)), export.sample)
    if offered := trials.offered():
        options = option_names(offered)
        renamed = any(text != name for own in offered.values() for text, name in own.items())
        note = "The items have options of their own, which are named by their order." * renamed
        asked = Asked(SHARE, "choice", options, note=note or None)
        pairs = zip(rows["item"], rows["response"], strict=True)
        named = pd.Series([offered[i].get(r, r) for i, r in pairs], rows.index, dtype=str)
        shown = [[name in offered[item].values() for name in options] for item in offered]
        on_offer = pd.DataFrame(shown, list(offered), asked.outcomes).loc[rows["item"]]
        yield asked, _chosen(asked, named, lambda cell: [cell]).where(on_offer.to_numpy())
    elif task.scored_outcome == "rating":
        points = len(getattr(trials.answer, "options", ()))
        yield _rated("rating", points), pd.DataFrame()
    for each in task.questions:
        if each.kind in ("scale", "number"):
            numbers = read_numbers(rows, each.column, file).rename(each.column)
            yield _rated(each.column, len(each.options)), numbers.to_frame()
        elif each.options:
            asked = Asked(each.column, each.kind, tuple(map(str, each.values)))
            read = ticked if each.kind == "multiple" else lambda cell: [cell]
            yield asked, _chosen(asked, rows[each.column], read)


def asked_in_table(outcome: str | None, rows: pd.DataFrame, file: Path) -> Iterator[Read]:
    """One task's rows, with the `outcome` of its scorer. Each question's kind is inferred."""
    if outcome == SHARE:
        yield _of_options(SHARE, "choice", rows["response"], lambda cell: [cell])
    elif outcome == "rating":
        yield _of_numbers("rating", read_numbers(rows, "rating", file))[0], pd.DataFrame()
    for column in (c for c in rows if str(c).startswith(QUESTION) and str(c).count(":") == 1):
        cells = rows[name := str(column)]
        given = cells[cells != ""]
        if not len(values := given.unique()):
            continue
        if None not in map(as_number, values):
            yield _of_numbers(name, read_numbers(rows, name, file))
        elif None not in map(ticked, values):
            yield _of_options(name, "multiple", cells, ticked)
        elif 1 < len(values) <= min(MOST_OPTIONS, len(given) / _TIMES_EACH):
            yield _of_options(name, "choice", cells, lambda cell: [cell])


def with_asked(answers: pd.DataFrame, found: Mapping[str, Sequence[Read]]) -> pd.DataFrame:
    """`found` is by task."""
    by_task = [pd.concat([c for _, c in own], axis="columns") for own in found.values() if own]
    return answers.join(pd.concat(by_task).astype(float)) if by_task else answers


def _rated(name: str, points: int) -> Asked:
    return Asked(name, "scale", ends=(1, points)) if points else Asked(name, "number")


def _of_numbers(name: str, numbers: "pd.Series[float]") -> Read:
    values = numbers.dropna()
    points = (values == values.round()).all() and values.max() - values.min() < _MOST_POINTS
    return Asked(name, "scale" if points else "number"), numbers.rename(name).to_frame()


def _of_options(
    name: str, kind: str, cells: "pd.Series[str]", read: Callable[[str], Collection[str] | None]
) -> Read:
    """A table does not list the options, so they are those that anyone chose, commonest first."""
    counts = Counter(option for cell in cells if cell for option in read(cell) or ())
    options = sorted(counts, key=lambda option: (option == UNSURE, -counts[option], option))
    note = None
    if len(options) > MOST_OPTIONS + 1:
        note = f"Of {len(options):,} options, the {MOST_OPTIONS} commonest are analysed."
        options = options[:MOST_OPTIONS]
    asked = Asked(name, kind, tuple(options), note=note)
    return asked, _chosen(asked, cells, read)


def _chosen(
    asked: Asked, cells: "pd.Series[str]", read: Callable[[str], Collection[str] | None]
) -> pd.DataFrame:
    @cache
    def row(cell: str) -> list[float]:
        chosen = read(cell) if cell else None
        return [np.nan if chosen is None else option in chosen for option in asked.options]

    columns = asked.outcomes if asked.options else []
    return pd.DataFrame(list(map(row, cells)), cells.index, columns, dtype=float)
