"""What people say of a condition as a whole."""

from analysis.outcomes.base import Chart, Outcome, OutcomeFamily


class Scales(OutcomeFamily):
    table = "ratings"
    outcomes = (
        Outcome(
            "condition_rating",
            "the rating of the condition",
            "From 1 to 5, given once after each condition.",
            lambda a: a.rows["value"],
            "points",
            asked=lambda trials: trials.task.rate_conditions,
        ),
    )
    charts = (Chart("ratings", "Ratings", "Mean rating (1 to 5)", ("condition_rating",)),)
