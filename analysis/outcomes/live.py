"""How much people query a live model."""

import pandas as pd

from analysis.outcomes.base import Answers, Outcome, OutcomeFamily


def _used(answers: Answers) -> "pd.Series[float]":
    """A table from elsewhere may have only the counts."""
    sent = answers.rows[["turns", "tries"]].sum(axis="columns", min_count=1)
    return answers.rows["used"].fillna(sent.clip(upper=1))


class Live(OutcomeFamily):
    rank = 4
    outcomes = (
        Outcome(
            "turns",
            "the number of chat turns",
            "The messages sent for each answer, where there was a chat, less any that failed.",
            lambda a: a.rows["turns"],
            "amount",
            asked=lambda trials: "turns" in trials.live_columns(),
        ),
        Outcome(
            "tries",
            "the number of what-if tries",
            "The inputs tried for each answer, where there was a what-if panel, less any that "
            "failed.",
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
