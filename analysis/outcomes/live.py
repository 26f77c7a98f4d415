"""How much people query a live model."""

import pandas as pd

from analysis.outcomes.base import Answers, Outcome, OutcomeFamily, share


def _used(answers: Answers) -> "pd.Series[float]":
    """A table from elsewhere may have only the counts, with zeros where there was no panel."""
    rows = answers.rows
    sent = rows[["turns", "tries"]].sum(axis="columns", min_count=1)
    offered = sent.groupby(rows["condition"]).transform("max") > 0
    return rows["used"].fillna(share(sent > 0, offered & sent.notna()))


class Live(OutcomeFamily):
    rank = 4
    outcomes = (
        Outcome(
            "turns",
            "the number of chat turns",
            "The messages sent to a chat for each answer, less any whose call failed.",
            lambda a: a.rows["turns"],
            "amount",
            asked=lambda trials: "turns" in trials.live_columns(),
        ),
        Outcome(
            "tries",
            "the number of what-if tries",
            "The inputs tried in a what-if panel for each answer, less any whose call failed.",
            lambda a: a.rows["tries"],
            "amount",
            asked=lambda trials: "tries" in trials.live_columns(),
        ),
        Outcome(
            "used",
            "use of the live model",
            "Anything was sent to a chat or a what-if panel, where there was one.",
            _used,
            asked=lambda trials: bool(trials.live_columns()),
        ),
    )
