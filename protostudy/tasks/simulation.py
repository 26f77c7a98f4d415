"""Predicting the model's output, which measures how well the advice explains it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from protostudy.tasks.base import TaskKind

if TYPE_CHECKING:
    from protostudy.design import Task


class Simulation(TaskKind):
    action = "predict the model’s output for"
    scoring = "equal the model’s prediction"
    main_outcome = "simulability"
    model_role = "target"
    needs_prediction = True

    def target(self, truth: str, prediction: str | None) -> str:
        return str(prediction)

    def check(self, task: "Task") -> Iterator[str]:
        practised = task.practice and task.procedure[0].advice
        if practised or any(phase.advice for phase in task.scored_phases):
            yield from self.refuse_prediction(task, "which is the answer to a simulation task")
