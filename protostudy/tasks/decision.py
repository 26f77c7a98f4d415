"""Judging the item, with or without the model's help."""

from protostudy.tasks.base import TaskKind


class Decision(TaskKind):
    rank = 0
    action = "judge"
