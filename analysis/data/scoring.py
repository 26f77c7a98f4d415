"""Which scorer a table's rows have, and the columns that scorers declare."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from protostudy.answers import ANSWER_FORMATS
from protostudy.helpers.tables.numbers import read_numbers
from protostudy.scorers import SCORERS
from protostudy.scorers.base import Scorer
from protostudy.tasks.base import TaskKind

UNREAD = "(not read)"
"""Stands for a response that the analysis does not read, so that an archive can do without it."""


def _numbers(scorer: Scorer) -> list[str]:
    named = [*filter(None, [scorer.score_column]), *scorer.columns]
    return [column for column in dict.fromkeys(named) if column not in scorer.texts]


SCORES = tuple(dict.fromkeys(c for scorer in SCORERS.values() for c in _numbers(scorer)))
SCORED_TEXTS = tuple(dict.fromkeys(c for scorer in SCORERS.values() for c in scorer.texts))


def scorer_of(rows: pd.DataFrame, kind: TaskKind) -> str:
    """Of the scorers that this kind can have, the one whose columns an export's rows fill."""
    filled = {column for column in rows if (rows[column] != "").any()}

    def fit(name: str) -> tuple[int, int, bool, int]:
        usual, own = set(SCORERS[name].fills), set(SCORERS[name].columns)
        return len(filled & (usual | own)), -len(usual - filled), name == kind.scorer, -len(own)

    taken = ((kind.scorer_for(each), each.other_scorers) for each in ANSWER_FORMATS.values())
    return max((name for usual, others in taken if usual for name in (usual, *others)), key=fit)


def read_scores(table: pd.DataFrame, file: Path) -> pd.DataFrame:
    """Read each scorer's numbers in its own rows, and work out any that a typed response lacks."""
    found = pd.DataFrame(np.nan, table.index, list(SCORES))
    responses = table[["response", "first_response"]].copy()
    for name, rows in table.groupby("scorer"):
        scorer = SCORERS[str(name)]
        for column in _numbers(scorer):
            found.loc[rows.index, column] = read_numbers(rows, column, file)
        if name == "unscored":
            responses.loc[rows.index] = [UNREAD, ""]
        if not (score := scorer.score_column):
            continue
        lacking = found.loc[rows.index, list(scorer.columns.keys() & SCORES)].isna().all(axis=1)
        rows_lacking = rows[lacking & ~rows["response"].isin(["", UNREAD])]
        worked_out = [_score(scorer, row) for row in rows_lacking.to_dict("records")]
        numbers = pd.DataFrame(worked_out, rows_lacking.index, _numbers(scorer))
        found = found.fillna(numbers.astype(float))
        for prefix in ("", "first_"):
            scored = found.loc[rows.index].get(prefix + score, pd.Series(np.nan, rows.index))
            given = scored.notna() | (rows[f"{prefix}response"] != "")
            responses.loc[rows.index, f"{prefix}response"] = given.map({True: UNREAD, False: ""})
    return table.assign(**dict(found.items()), **dict(responses.items()))  # type: ignore[arg-type]


def _score(scorer: Scorer, row: Mapping[object, str]) -> dict[str, object]:
    response, first, target = row["response"], row["first_response"], row[scorer.target_column]
    before = scorer.export(first, target) if first else {}
    return {
        **scorer.export(response, target),
        **{f"first_{column}": value for column, value in before.items()},
        **scorer.compare(response, first, target, row["model_prediction"]),
    }
