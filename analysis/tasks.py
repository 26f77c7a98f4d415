"""One task's analysis: its outcomes, and what they are to be read against."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.contrasts import compare, estimate, holm, outcome_result
from analysis.dataset import Dataset, TaskOutline
from analysis.layout import Layout, Scores
from analysis.measured import Measured
from analysis.outcomes import OUTCOMES, score
from analysis.outcomes.base import Answers
from analysis.references import chance, copying_score
from analysis.resampling import bootstrap_means, interval
from analysis.results import (
    Comparison,
    Estimate,
    ItemResult,
    OutcomeResult,
    Reweighted,
    TaskDetails,
)
from analysis.strata import merge_thin_strata
from protostudy.design import AnalysisPlan, Contrast

MODEL_ALONE, FIRST_ANSWER = "the model alone", "before advice"

# For each outcome, what each condition measured.
_Measurements = dict[str, dict[str, Measured]]


def planned_contrasts(plan: AnalysisPlan, task: TaskOutline) -> dict[str, list[Contrast]]:
    """The task's planned contrasts, by outcome."""
    planned = defaultdict(list)
    for contrast in dict.fromkeys(plan.contrasts):
        if {contrast.a, contrast.b} <= set(task.conditions):
            planned[contrast.outcome or task.variant.main_outcome].append(contrast)
    return dict(planned)


class TaskAnalysis:
    def __init__(self, dataset: Dataset, task: TaskOutline, *, everyone: bool = False) -> None:
        """With `everyone`, nobody is excluded, and only main and planned outcomes are measured."""
        self._task, self._plan, self._everyone = task, dataset.plan, everyone
        self._export = dataset.export
        self._main = task.variant.main_outcome
        self._planned = planned_contrasts(dataset.plan, task)
        self._answers = dataset.answers[dataset.answers["task"] == task.name]
        self._ratings = dataset.ratings[dataset.ratings["condition"].isin(task.conditions)]
        if not everyone:
            self._answers = self._answers[~self._answers["excluded"]]
            self._ratings = self._ratings[~self._ratings["excluded"].astype(bool)]
        self._in_all_phases = self._answers
        if task.phases:
            self._answers = self._answers[self._answers["phase"] == task.phases[-1]]
        self._scores = score(self._answers, task.variant)
        self._strata = merge_thin_strata(self._answers)

    def outcomes(self) -> dict[str, OutcomeResult]:
        names = dict.fromkeys([self._main, *self._measured, *self._planned])
        return {
            name: outcome_result(
                self._measured.get(name, {}),
                self._task.conditions,
                OUTCOMES[name].scale,
                self._planned.get(name, ()),
                self._plan.alpha,
            )
            for name in names
            if name in OUTCOMES
        }

    def details(self, model_accuracies: Sequence[float]) -> TaskDetails:
        task, answers = self._task, self._answers
        crossing = (answers.groupby("participant")["condition"].nunique() > 1).any()
        design = task.design.design if task.design else "within" if crossing else "between"
        if answers.empty:
            return TaskDetails(kind=task.kind, design=design)
        copying = {
            name: copying_score(answers[answers["condition"] == name], task.variant)
            for name in task.conditions
            if self._shows_labels(name) and not task.variant.numeric
        }
        sizes = answers["item"].groupby(self._strata).nunique()
        guessing, guessing_answered = self._chance()
        return TaskDetails(
            kind=task.kind,
            design=design,
            phase=task.phases[-1] if task.phases else None,
            phases={name: self._in_phase(name) for name in task.phases},
            participants=answers["participant"].nunique(),
            responses=len(answers),
            strata={str(name): size for name, size in sizes.items()},
            merged_strata=tuple(
                sorted(set(answers["stratum"][answers["stratum"] != self._strata]))
            ),
            chance=guessing,
            chance_answered=guessing_answered,
            copying_labels={name: found for name, found in copying.items() if found is not None},
            model_alone={name: m.mean for name, m in self._measured.get(MODEL_ALONE, {}).items()},
            against_model=holm(list(self._against(MODEL_ALONE, MODEL_ALONE))),
            against_first=holm(list(self._against(f"{self._main}_first", FIRST_ANSWER))),
            reweighted=tuple(self._reweighted(model_accuracies)),
            items=tuple(self._items()),
        )

    def _chance(self) -> tuple[float, float] | tuple[None, None]:
        design, kind = self._task.design, self._task.variant
        answer = design and self._export and design.answer_format(self._export.sample.bundle)
        if kind.numeric:
            return None, None
        return chance(self._answers, kind, (answer and answer.points) or 5)

    def _in_phase(self, phase: str) -> dict[str, Estimate]:
        rows = self._in_all_phases[self._in_all_phases["phase"] == phase]
        scores = Answers(rows, self._task.variant).scores("response").to_frame(self._main)
        measured = self._measure(rows.assign(stratum=merge_thin_strata(rows)), scores, True)
        scale, found = OUTCOMES[self._main].scale, measured.get(self._main, {})
        return {
            name: estimate(found.get(name), scale, self._plan.alpha)
            for name in self._task.conditions
        }

    def _shows_labels(self, condition: str) -> bool:
        """A table from elsewhere is taken to list the labels that were shown."""
        if not (self._export and (design := self._task.design)):
            return not self._task.variant.has_groups
        advice = design.conditions[condition].advice(self._export.sample.bundle)
        return any(panel.shows_labels for panel in advice)

    @cached_property
    def _measured(self) -> _Measurements:
        answers, scores, ratings = self._answers, self._scores, self._ratings
        if self._task.variant.model_role == "adviser" and answers["model_prediction"].all():
            model = (answers["model_prediction"] == answers["truth"]).astype(float)
            if self._task.variant.numeric:
                model = Answers(answers, self._task.variant).scores("model_prediction")
            scores = scores.assign(**{MODEL_ALONE: model})
        ratings = ratings.sort_values(["condition", "participant"]).assign(item="", stratum="")
        rated = score(ratings, self._task.variant, "ratings")
        measured = self._measure(answers.assign(stratum=self._strata), scores, has_items=True)
        return measured | self._measure(ratings, rated, has_items=False)

    def _measure(self, rows: pd.DataFrame, scores: pd.DataFrame, has_items: bool) -> _Measurements:
        under = {name: (rows["condition"] == name).to_numpy() for name in self._task.conditions}
        samples = {
            (outcome, condition): Scores(found, values[found])
            for outcome in scores.columns
            if not self._everyone or outcome in (self._main, *self._planned)
            for values in [scores[outcome].to_numpy(float)]
            for condition, shown in under.items()
            if len(found := np.flatnonzero(shown & ~np.isnan(values)))
        }
        if not samples:
            return {}
        layout, plan = Layout.of(rows, has_items=has_items), self._plan
        draws = bootstrap_means(
            layout, list(samples.values()), unit=plan.unit, draws=plan.draws, seed=plan.seed
        )
        measured: _Measurements = {}
        for ((outcome, condition), sample), means in zip(samples.items(), draws, strict=True):
            measured.setdefault(outcome, {})[condition] = Measured(layout, sample, means)
        return measured

    def _against(self, outcome: str, name: str) -> Iterator[Comparison]:
        """Each condition's main outcome against another score of the same trials."""
        for condition, other in self._measured.get(outcome, {}).items():
            pair = {name: other, condition: self._measured[self._main][condition]}
            yield compare(pair, Contrast(a=name, b=condition), self._plan.alpha)

    def _reweighted(self, model_accuracies: Sequence[float]) -> Iterator[Reweighted]:
        right = self._measured.get("accuracy_model_right", {})
        wrong = self._measured.get("accuracy_model_wrong", {})
        both = [name for name in right if name in wrong]
        for share in model_accuracies if both else ():
            conditions = {}
            for name in both:
                good, bad = right[name], wrong[name]
                draws = share * good.draws + (1 - share) * bad.draws
                whole = self._measured["accuracy"][name]
                conditions[name] = Estimate(
                    mean=share * good.mean + (1 - share) * bad.mean,
                    ci=interval(draws, whole.participants, self._plan.alpha),
                    participants=whole.participants,
                    responses=len(good.scores.rows) + len(bad.scores.rows),
                )
            yield Reweighted(model_accuracy=share, conditions=conditions)

    def _items(self) -> Iterator[ItemResult]:
        """An item whose truth or prediction depends on the condition appears once with each."""
        keys = ["stratum", "item", "truth", "model_prediction"]
        answers = self._answers.assign(score=self._scores[self._main])
        means = answers.pivot_table("score", keys, "condition").reindex(
            columns=self._task.conditions
        )
        counts = answers.groupby(keys).size()
        for facts, scores, count in zip(means.index, means.to_numpy(), counts, strict=True):
            by_condition = zip(self._task.conditions, scores, strict=True)
            yield ItemResult(
                **dict(zip(keys, facts, strict=True)),
                conditions={name: mean for name, mean in by_condition if not np.isnan(mean)},
                responses=count,
            )
