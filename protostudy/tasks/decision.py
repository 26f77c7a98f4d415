"""Judging the item, with or without the model's help."""

from protostudy.answers.base import AnswerFormat
from protostudy.tasks.base import TaskKind
from protostudy.tasks.estimation import Estimation


class Decision(TaskKind):
    rank = 0
    action = "judge"

    def scorer_for(self, answer: type[AnswerFormat]) -> str | None:
        return None if answer.scorer == Estimation.scorer else answer.scorer
