"""How sure people are of each answer."""

from analysis.outcomes.base import Chart, Outcome, OutcomeFamily


class Confidence(OutcomeFamily):
    rank = 4
    outcomes = (
        Outcome(
            "rating",
            "the answer on the scale",
            "The answer’s place on the scale, from 1.",
            lambda a: a.rows["rating"],
            "points",
            asked=lambda trials: trials.exports("rating"),
        ),
        Outcome(
            "confidence",
            "confidence",
            "As rated with each answer.",
            lambda a: a.rows["confidence"],
            "points",
            asked=lambda trials: trials.task.confidence,
        ),
    )
    charts = (Chart("confidence", "Confidence", "Mean confidence", ("confidence",)),)
