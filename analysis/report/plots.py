"""Which figures a task gets, with their captions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean

from matplotlib.figure import Figure

from analysis.outcomes import FAMILIES
from analysis.output.folder import file_prefixes
from analysis.report import figures, wording
from analysis.results import (
    Estimate,
    Inference,
    OutcomeResult,
    TaskDetails,
)
from protostudy.design.factors import levels

_MOST_CONTRASTS_DRAWN = 15


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure


class TaskPlots:
    def __init__(
        self,
        outcomes: Mapping[str, OutcomeResult],
        details: TaskDetails,
        inference: Inference,
        prefix: str,
    ) -> None:
        self._outcomes, self._details, self._inference = outcomes, details, inference
        self._prefix, self._main = prefix, details.variant.main_outcome
        self._intervals = f"Bars are {wording.intervals(inference)}."
        self._files = dict(zip(outcomes, file_prefixes(list(outcomes)), strict=True))

    def leading(self) -> Iterator[Plot]:
        """Those of the main outcome and the planned questions. The findings show the first."""
        planned = [name for name, result in self._outcomes.items() if result.questions]
        names = dict.fromkeys([*planned, self._main] if self._details.responses else ())
        for name in sorted(names, key=lambda name: -len(self._outcomes[name].questions)):
            if name == self._main:
                yield from self._of_the_main_outcome()
            else:
                yield from list(self._interaction(name)) or [self._by_condition(name)]

    def further(self) -> Iterator[Plot]:
        details, main = self._details, self._outcomes[self._main]
        if not details.responses:
            return
        if 0 < len(main.contrasts) <= _MOST_CONTRASTS_DRAWN and main.questions and not main.planned:
            yield self._contrasts()
        if details.reweighted:
            yield Plot(
                f"{self._prefix}-reweighted",
                "Accuracy by the model’s accuracy, reweighted",
                "Answers are reweighted as if the model were right on this share of the items. "
                f"Participants met a model at one accuracy only. {self._intervals}",
                figures.reweighted(details),
            )
        if details.variant.model_role == "target":
            shares = self._answer_shares()
            unsure = ", that are “no idea”," * any(share for _, share in shares.values())
            yield Plot(
                f"{self._prefix}-answers",
                "Predicting the model where it is right and wrong",
                f"Answers that equal the model’s prediction{unsure} and that miss it.",
                figures.answer_shares(shares),
            )
        for chart in (chart for family in FAMILIES.values() for chart in family.charts):
            if self._outcomes.keys() >= set(chart.outcomes):
                results = {
                    wording.heading(r): r for r in map(self._outcomes.__getitem__, chart.outcomes)
                }
                caption = chart.caption.format(intervals=self._intervals)
                figure = figures.side_by_side(results, chart.axis)
                yield Plot(f"{self._prefix}-{chart.name}", chart.title, caption, figure)

    def by_item(self) -> Iterator[Plot]:
        if self._details.items:
            main = self._outcomes[self._main]
            yield Plot(
                f"{self._prefix}-items",
                f"{wording.heading(main)} on each item",
                "A dot is one item under one condition. Dots are nudged to keep them apart.",
                figures.by_item(main, self._details),
            )

    def _of_the_main_outcome(self) -> Iterator[Plot]:
        main = self._outcomes[self._main]
        lines = [*self._by_phase(), *self._interaction(self._main)]
        only_pairs = main.planned and main.planned == main.questions
        overview = self._main_by_condition()
        yield from (overview, *lines) if only_pairs else (*lines, overview)
        if 0 < len(main.contrasts) <= _MOST_CONTRASTS_DRAWN and (
            main.planned or not main.questions
        ):
            yield self._contrasts()

    def _main_by_condition(self) -> Plot:
        details, main = self._details, self._outcomes[self._main]
        copying = bool(details.variant.model_role == "target" and details.copying_labels)
        return Plot(
            f"{self._prefix}-{self._main}",
            f"{wording.heading(main)} by condition",
            f"{self._intervals} Conditions that share items can differ although their bars overlap."
            + " A cross is the score of copying the examples’ commonest label." * copying,
            figures.by_condition(main, details),
        )

    def _contrasts(self) -> Plot:
        main = self._outcomes[self._main]
        return Plot(
            f"{self._prefix}-contrasts",
            f"{'Planned' if main.planned else 'Exploratory'} contrasts in {main.label}",
            f"Bars are each test’s {wording.coverage(self._inference.alpha)} intervals, before "
            "Holm’s correction."
            + " The mixed model’s are in log-odds, and not drawn."
            * (main.scale == "share"),
            figures.contrasts(main, self._inference),
        )

    def _by_condition(self, name: str) -> Plot:
        result = self._outcomes[name]
        heading, unit = wording.heading(result), {"share": " (%)", "log": " (s)"}
        return Plot(
            f"{self._prefix}-{self._files[name]}-by-condition",
            f"{heading} by condition",
            "Medians, with quartiles." if result.scale == "log" else self._intervals,
            figures.side_by_side({heading: result}, heading + unit.get(result.scale, "")),
        )

    def _by_phase(self) -> Iterator[Plot]:
        main, phases = self._outcomes[self._main], self._details.phases
        if phases:
            points = {c: {name: own[c] for name, own in phases.items()} for c in main.conditions}
            figure = figures.lines(main, "Phase", points)
            title = f"{wording.heading(main)} by phase"
            yield Plot(f"{self._prefix}-phases", title, self._intervals, figure)

    def _interaction(self, name: str) -> Iterator[Plot]:
        result, factors = self._outcomes[name], levels(self._details.factors)
        if len(factors) < 2:
            return
        across, *others = sorted(factors, key=lambda factor: len(factors[factor]))
        cells: dict[str, dict[str, list[Estimate]]] = defaultdict(
            lambda: {level: [] for level in factors[across]}
        )
        for condition, cell in self._details.factors.items():
            if cell:
                line = " / ".join(map(cell.__getitem__, others))
                cells[line][cell[across]].append(result.conditions[condition])
        points = {line: {x: _pooled(e) for x, e in own.items()} for line, own in cells.items()}
        yield Plot(
            f"{self._prefix}-{self._files[name]}-interaction",
            f"{wording.heading(result)} by {' and '.join(factors)}",
            f"Lines that are not parallel suggest an interaction. {self._intervals}",
            figures.lines(result, across, points, " / ".join(others)),
        )

    def _answer_shares(self) -> dict[tuple[str, str], tuple[float, float]]:
        subsets = {"all items": "", "model right": "_model_right", "model wrong": "_model_wrong"}

        def rate(outcome: str, condition: str) -> float | None:
            result = self._outcomes.get(outcome)
            return result.conditions[condition].mean if result else None

        return {
            (condition, subset): (right, rate(f"unsure{suffix}", condition) or 0)
            for condition in self._outcomes[self._main].conditions
            for subset, suffix in subsets.items()
            if (right := rate(f"{self._main}{suffix}", condition)) is not None
        }


def _pooled(estimates: list[Estimate]) -> Estimate:
    """Where the factors named do not tell conditions apart, their mean has no interval."""
    means = [each.mean for each in estimates if each.mean is not None]
    return estimates[0] if len(estimates) == 1 else Estimate(mean=fmean(means) if means else None)
