"""What is measured: one file for each family of outcomes."""

import pandas as pd

from analysis.outcomes.base import Answers, OutcomeFamily, TableName
from protostudy.helpers.variants import discover
from protostudy.tasks.base import TaskKind

FAMILIES = discover(__name__, OutcomeFamily)
OUTCOMES = {outcome.name: outcome for family in FAMILIES.values() for outcome in family.outcomes}


def score(rows: pd.DataFrame, kind: TaskKind, table: TableName = "answers") -> pd.DataFrame:
    """A column for each outcome that some row measures, NaN where this one does not."""
    answers = Answers(rows, kind)
    scores = {
        outcome.name: outcome.score(answers)
        for family in FAMILIES.values()
        for outcome in family.outcomes
        if family.table == table and outcome.suits(kind)
    }
    return pd.DataFrame(scores, dtype=float).dropna(axis="columns", how="all")
