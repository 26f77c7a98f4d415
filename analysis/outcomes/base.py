"""The interface of a family of outcomes, and the facts about answers that families share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import ClassVar, Literal, TypeAlias

import pandas as pd

from analysis.results import Metric
from protostudy.advice.base_live import LiveAdvice
from protostudy.answers.base import AnswerFormat
from protostudy.bundle import UNSURE
from protostudy.design.sample import Sample
from protostudy.design.settings import Design
from protostudy.design.tasks import Task
from protostudy.helpers.variants import Variant
from protostudy.scorers import SCORERS
from protostudy.tasks.base import TaskKind

Mask: TypeAlias = "pd.Series[bool]"
Verdict = Literal["right", "wrong"]
TableName = Literal["answers", "ratings"]
"""Which of a `Dataset`'s tables is scored: a row for each trial, or for each condition met."""


@dataclass(frozen=True)
class Answers:
    """One task's rows of a table."""

    rows: pd.DataFrame
    kind: TaskKind

    @cached_property
    def right(self) -> Mask:
        return self.scores("response") == 1

    @cached_property
    def answered(self) -> Mask:
        return self.rows["response"] != UNSURE

    @cached_property
    def model_right(self) -> Mask:
        return self.rows["model_prediction"] == self.rows["truth"]

    @cached_property
    def model_wrong(self) -> Mask:
        return ~self.model_right & (self.rows["model_prediction"] != "")

    @cached_property
    def asked_twice(self) -> Mask:
        return self.rows["first_response"] != ""

    def amounts(self, column: str) -> "pd.Series[float]":
        return self.rows[column].replace("", "nan").astype(float)

    def scores(self, column: str) -> "pd.Series[float]":
        """The main outcome, if this column were the response. NaN where it is empty."""

        @cache
        def value(response: str, truth: str, prediction: str) -> float | None:
            score = SCORERS[self.kind.scorer].score(response, self.kind.target(truth, prediction))
            return score and score.value

        given = self.rows[self.rows[column] != ""]
        cells = (given[name].tolist() for name in (column, "truth", "model_prediction"))
        found = pd.Series(list(map(value, *cells)), given.index, dtype=float)
        return found.reindex(self.rows.index)

    @cached_property
    def advice(self) -> "pd.Series[str]":
        """The response that follows the model. Empty unless people can rely on the model."""
        advised = self.kind.model_role == "adviser"
        follow = cache(
            lambda label: self.kind.response_for(label, label) if label and advised else ""
        )
        return self.rows["model_prediction"].map(follow)

    def model_alone(self) -> "pd.Series[float]":
        """The main outcome of the model's own answers."""
        return Answers(self.rows.assign(advice=self.advice), self.kind).scores("advice")


@dataclass(frozen=True)
class Trials:
    """One condition's trials as designed, before anyone has answered."""

    design: Design
    condition: str
    sample: Sample

    @property
    def task(self) -> Task:
        return self.design.task_of(self.condition)

    @property
    def answer(self) -> AnswerFormat:
        return self.task.answer_format(self.sample.bundle)

    def exports(self, column: str) -> bool:
        return column in self.answer.columns(self.task.variant.responses(self.sample.labels))

    def timing_fills(self, column: str) -> bool:
        return column in self.task.timing(self.condition).columns and self.task.last_test.advice

    def ask_twice(self) -> bool:
        return self.timing_fills("first_response")

    def have_links(self) -> bool:
        advice = self.task.conditions[self.condition].advice(self.sample.bundle)
        links = (
            panel.links(item, candidate)
            for panel in advice
            if panel.row
            for item in self.sample.bundle.items
            for candidate in (None, *panel.method.candidates)
        )
        return self.task.last_test.advice and any(links)

    def live_columns(self) -> list[str]:
        """The columns that count what is sent to its live panels."""
        advice = self.task.conditions[self.condition].advice(self.sample.bundle)
        shown = advice if self.task.last_test.advice else ()
        return [panel.column for panel in shown if isinstance(panel, LiveAdvice)]

    def verdicts(self) -> set[Verdict]:
        """What the model is on any of the items. Empty if it makes no predictions."""
        model = self.task.conditions[self.condition].model
        items = (item.judged_by(model) for item in self.sample.scored())
        predicted = (item for item in items if item.prediction is not None)
        return {"right" if item.prediction == item.truth else "wrong" for item in predicted}


@dataclass(frozen=True)
class Outcome:
    name: str
    label: str
    meaning: str
    """`{scoring}` stands for the task kind's."""
    score: Callable[[Answers], "pd.Series[float] | Mask"]
    """Each row's score, NaN where the row does not measure it."""
    scale: Metric = "share"
    suits: Callable[[TaskKind], bool] = lambda kind: True
    asked: Callable[[Trials], bool] = lambda trials: True
    """Whether a condition of a task that it suits collects it, so a contrast can be planned."""
    minor: bool = False
    """The report folds it away, unless the plan names it."""
    only_with: str | None = None
    """The report leaves it out where this outcome is zero throughout."""
    note: Callable[[Answers], str] | None = None
    """What a reader must know of how these rows were scored."""

    def where_the_model_is(
        self, verdict: Verdict, subject: str, suits: Callable[[TaskKind], bool]
    ) -> "Outcome":
        """This share, on only some items. `subject` starts its label."""
        right = verdict == "right"
        return replace(
            self,
            name=f"{self.name}_model_{verdict}",
            label=f"{subject} where the model is {verdict}",
            meaning=f"Only items that the model gets {verdict}.",
            score=lambda a: share(self.score(a), a.model_right if right else a.model_wrong),
            suits=suits,
            asked=lambda trials: self.asked(trials) and verdict in trials.verdicts(),
            minor=True,
        )


@dataclass(frozen=True)
class Chart:
    """A few outcomes of one scale, side by side. It is drawn where a task has them all."""

    name: str
    title: str
    axis: str
    outcomes: tuple[str, ...]
    caption: str = "{intervals}"
    """`{intervals}` stands for a sentence on what the bars are."""


class OutcomeFamily(Variant):
    outcomes: ClassVar[tuple[Outcome, ...]] = ()
    charts: ClassVar[tuple[Chart, ...]] = ()
    table: ClassVar[TableName] = "answers"
    scorers: ClassVar[tuple[str, ...]] = tuple(SCORERS)
    """A task has these outcomes only if one of these scorers scores its answers."""
    prefix: ClassVar[str | None] = None
    """Each column of the table that starts with this brings an outcome of the study's own."""

    @staticmethod
    def of_column(column: str) -> Outcome:
        raise NotImplementedError


def share(holds: "pd.Series[float] | Mask", among: Mask) -> "pd.Series[float]":
    return holds.astype(float).where(among)
