"""How far people follow the model."""

from analysis.outcomes.base import Answers, Chart, Mask, Outcome, OutcomeFamily, Trials, share
from protostudy.tasks.base import TaskKind


def _advised(kind: TaskKind) -> bool:
    return kind.model_role == "adviser" and not kind.numeric


def _agrees(answers: Answers) -> Mask:
    def agrees(response: str, prediction: str) -> bool:
        return response == answers.kind.response_for(prediction, prediction)

    return answers.each(agrees, "response", "model_prediction")


class Reliance(OutcomeFamily):
    rank = 1
    outcomes = (
        Outcome(
            "over_reliance",
            "over-reliance",
            "Agreeing with the model where it is wrong.",
            lambda a: share(_agrees(a), a.model_wrong),
            suits=_advised,
            asked=Trials.have_model_wrong,
        ),
        Outcome(
            "under_reliance",
            "under-reliance",
            "Answering against the model where it is right.",
            lambda a: share(a.answered & ~_agrees(a), a.model_right),
            suits=_advised,
            asked=Trials.have_model_right,
        ),
    )
    charts = (
        Chart(
            "reliance",
            "Reliance on the model",
            "Share of answers (%)",
            ("over_reliance", "under_reliance"),
            "Following the model where it is wrong, and going against it where it is right. "
            "Where the prediction is hidden, these are rates of agreement. {intervals}",
        ),
    )
