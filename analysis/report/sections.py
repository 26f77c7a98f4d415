"""Which figures and tables a task gets, with their captions."""

from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from analysis.dataset import TaskOutline
from analysis.outcomes import FAMILIES
from analysis.report import figures, summary_tables, wording
from analysis.report.contrast_tables import OutcomeContrast, contrast_table, equivalence_table
from analysis.report.table import Table
from analysis.results import Comparison, Results

_MOST_CONTRASTS_DRAWN = 15


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure


class TaskSection:
    def __init__(self, task: TaskOutline, results: Results, prefix: str) -> None:
        """`prefix` starts the names of the task's files."""
        self.task, self.prefix, self.main = task, prefix, task.variant.main_outcome
        self.details, self._inference = results.details[task.name], results.inference
        self._everyone = results.nobody_excluded[task.name]
        outcomes = results.tasks[task.name]
        abstained = "unsure" in outcomes and any(
            estimate.mean for estimate in outcomes["unsure"].conditions.values()
        )
        idle = () if abstained else [n for n in outcomes if "unsure" in n or "answered" in n]
        self.outcomes = {n: o for n, o in outcomes.items() if n not in idle or o.planned}
        self._intervals = f"Bars are {wording.intervals(self._inference)}."

    def plots(self) -> Iterator[Plot]:
        if not self.details.responses:
            return
        main = self.outcomes[self.main]
        copying = self.task.variant.model_role == "target" and self.details.copying_labels
        yield Plot(
            f"{self.prefix}-{self.main}",
            f"{wording.heading(self.main)} by condition",
            f"{self._intervals} Conditions that share items can differ although their bars overlap."
            + (
                " A cross is the score of copying the examples’ commonest label." if copying else ""
            ),
            figures.by_condition(self.main, main, self.details),
        )
        if 0 < len(main.contrasts) <= _MOST_CONTRASTS_DRAWN:
            yield Plot(
                f"{self.prefix}-contrasts",
                f"{'Planned' if main.planned else 'Exploratory'} contrasts",
                f"Bars are each test’s {wording.coverage(self._inference.alpha)} intervals, before "
                "Holm’s correction.",
                figures.contrasts(self.main, main.contrasts, self._inference),
            )
        if self.details.reweighted:
            yield Plot(
                f"{self.prefix}-reweighted",
                "Accuracy by the model’s accuracy, reweighted",
                "Answers are reweighted as if the model were right on this share of the items. "
                f"Participants met a model at one accuracy only. {self._intervals}",
                figures.reweighted(self.details),
            )
        if self.task.variant.model_role == "target":
            yield Plot(
                f"{self.prefix}-answers",
                "Predicting the model where it is right and wrong",
                "Answers that equal the model’s prediction, that are “no idea”, and that miss it.",
                figures.answer_shares(self._answer_shares()),
            )
        yield from self._side_by_side()

    def item_plot(self) -> Plot:
        return Plot(
            f"{self.prefix}-items",
            f"{wording.heading(self.main)} on each item",
            "A dot is one item under one condition. Dots are nudged to keep them apart.",
            figures.by_item(self.main, self.task.conditions, self.details),
        )

    def tables(self) -> Iterator[Table]:
        details, inference = self.details, self._inference
        references = {
            "Chance": self._everywhere(details.chance),
            "Chance when answered": self._everywhere(details.chance_answered)
            if f"{self.main}_answered" in self.outcomes
            else {},
            "The model alone": details.model_alone,
            "Copying the examples’ labels": details.copying_labels,
        }
        yield summary_tables.conditions_table(
            f"{self.prefix}-conditions",
            "Outcomes by condition",
            self.outcomes,
            inference,
            references,
        )
        yield summary_tables.phases_table(f"{self.prefix}-phases", self.main, details, inference)
        planned = [(name, c) for name, result in self.outcomes.items() for c in result.planned]
        yield self._contrasts("planned", "Planned contrasts", planned)
        yield equivalence_table(f"{self.prefix}-equivalence", planned, self._inference)
        rest = [(self.main, contrast) for contrast in self.outcomes[self.main].exploratory]
        yield self._contrasts("exploratory", f"Exploratory contrasts in {self.main}", rest)

    def further_tables(self) -> Iterator[Table]:
        yield self._contrasts(
            "advice",
            "People with advice, against people alone and the model alone",
            [(self.main, contrast) for contrast in self._team_contrasts()],
            "The model is scored on the same trials as the people. Each kind of comparison is "
            "a Holm family, and those between conditions repeat the tables above.",
        )
        yield summary_tables.reweighted_table(
            f"{self.prefix}-reweighted", self.details, self._inference
        )
        others = {name: result for name, result in self.outcomes.items() if name != self.main}
        yield self._contrasts(
            "other-outcomes",
            "Exploratory contrasts in other outcomes",
            [
                (name, contrast)
                for name, result in others.items()
                for contrast in result.exploratory
            ],
            "Holm’s correction is within each outcome, so some of these will pass by chance.",
        )

    def item_table(self) -> Table:
        name = f"{self.prefix}-items"
        return summary_tables.items_table(name, self.main, self.task.conditions, self.details)

    def tables_with_everyone(self) -> Iterator[Table]:
        name, title = f"{self.prefix}-nobody-excluded", "Outcomes with nobody excluded"
        yield summary_tables.conditions_table(name, title, self._everyone, self._inference, {})
        rows = [(name, c) for name, result in self._everyone.items() for c in result.planned]
        rows = rows or [(self.main, c) for c in self._everyone[self.main].contrasts]
        yield self._contrasts("nobody-excluded-contrasts", "Contrasts with nobody excluded", rows)

    def _contrasts(
        self, name: str, title: str, rows: list[OutcomeContrast], caption: str = ""
    ) -> Table:
        return contrast_table(f"{self.prefix}-{name}", title, caption, rows, self._inference)

    def _everywhere(self, rate: float | None) -> dict[str, float]:
        return {} if rate is None else dict.fromkeys(self.task.conditions, rate)

    def _team_contrasts(self) -> list[Comparison]:
        design = self.task.design
        advised = design and design.last_test.advice and not self.task.variant.always_shows
        conditions = design.conditions if design and advised else {}
        alone = {name for name, condition in conditions.items() if not condition.gives_advice}
        main = self.outcomes[self.main]
        against_people = [
            contrast
            for contrast in (*main.contrasts, *main.other_contrasts)
            if (contrast.a in alone) != (contrast.b in alone)
        ]
        return [*against_people, *self.details.against_first, *self.details.against_model]

    def _answer_shares(self) -> dict[tuple[str, str], tuple[float, float]]:
        subsets = {"all items": "", "model right": "_model_right", "model wrong": "_model_wrong"}

        def rate(outcome: str, condition: str) -> float | None:
            result = self.outcomes.get(outcome)
            return result.conditions[condition].mean if result else None

        return {
            (condition, subset): (right, rate(f"unsure{suffix}", condition) or 0)
            for condition in self.task.conditions
            for subset, suffix in subsets.items()
            if (right := rate(f"{self.main}{suffix}", condition)) is not None
        }

    def _side_by_side(self) -> Iterator[Plot]:
        for chart in (chart for family in FAMILIES.values() for chart in family.charts):
            if self.outcomes.keys() >= set(chart.outcomes):
                results = {wording.heading(name): self.outcomes[name] for name in chart.outcomes}
                caption = chart.caption.format(intervals=self._intervals)
                figure = figures.side_by_side(results, chart.axis)
                yield Plot(f"{self.prefix}-{chart.name}", chart.title, caption, figure)
