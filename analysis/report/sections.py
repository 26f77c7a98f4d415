"""Which tables a task gets, and which of them the page folds away."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from analysis.data.dataset import TaskOutline
from analysis.inference import STAND_IN, TESTS
from analysis.outcomes import is_idle, is_minor
from analysis.report import summary_tables
from analysis.report.contrast_tables import Contrasts, Row
from analysis.report.plots import TaskPlots
from analysis.report.table import Table
from analysis.results import Comparison, EffectResult, Results


class TaskSection:
    def __init__(self, task: TaskOutline, results: Results, prefix: str) -> None:
        """`prefix` starts the names of the task's files."""
        self.task, self.prefix = task, prefix
        self.details, self._inference = results.details[task.name], results.inference
        self._everyone = results.nobody_excluded[task.name]
        outcomes = results.tasks[task.name]
        self.outcomes = {name: r for name, r in outcomes.items() if not is_idle(name, outcomes)}
        self._main = outcomes[task.variant.main_outcome]
        self._others = [result for result in self.outcomes.values() if result is not self._main]
        self._has_a_plan = any(result.questions for result in outcomes.values())
        self._minor = {name: r for name, r in self.outcomes.items() if is_minor(name, r)}
        self.plots = TaskPlots(self.outcomes, self.details, self._inference, prefix)
        self._contrasts = Contrasts(prefix, self._inference)

    def tables(self) -> Iterator[Table]:
        details, inference, main = self.details, self._inference, self._main
        planned = _rows((r, each) for r in self.outcomes.values() for each in r.questions)
        yield self._contrasts.table("planned", "Planned comparisons", planned)
        yield self._contrasts.equivalence(planned)
        answered = f"{self.task.variant.main_outcome}_answered" in self.outcomes
        references = {
            "Chance": self._everywhere(details.chance),
            "Chance when answered": self._everywhere(details.chance_answered if answered else None),
            "The model alone": details.model_alone,
            "Copying the examples’ labels": details.copying_labels,
        }
        name, title = f"{self.prefix}-conditions", "Outcomes by condition"
        yield summary_tables.conditions_table(
            name, title, self.outcomes, inference, references, self._minor
        )
        yield summary_tables.scales_table(f"{self.prefix}-scales", details)
        yield summary_tables.phases_table(f"{self.prefix}-phases", main, details, inference)
        if not self._has_a_plan:
            yield from self._exploratory()

    def further_tables(self) -> Iterator[Table]:
        inference = self._inference
        if self._has_a_plan:
            yield from self._exploratory()
        if self._minor:
            name = f"{self.prefix}-further-outcomes"
            table = summary_tables.conditions_table(
                name, "Further outcomes", self._minor, inference, {}
            )
            yield replace(table, rows=table.rows[: len(self._minor)], page_rows=None)
        yield from self._of_other_outcomes()
        yield self._team_table()
        yield summary_tables.reweighted_table(f"{self.prefix}-reweighted", self.details, inference)
        yield self._contrasts.models(self.outcomes, self._minor)

    def item_table(self) -> Table:
        return summary_tables.items_table(f"{self.prefix}-items", self._main, self.details)

    def tables_with_everyone(self) -> Iterator[Table]:
        name, title = f"{self.prefix}-nobody-excluded", "Outcomes with nobody excluded"
        yield summary_tables.conditions_table(name, title, self._everyone, self._inference, {})
        main = self._everyone[self.task.variant.main_outcome]
        rows: list[Row] = [(r, each) for r in self._everyone.values() for each in r.questions]
        yield self._contrasts.table(
            "nobody-excluded-contrasts",
            f"Comparisons{f' of {main.label}' * (len(self._everyone) == 1)} with nobody excluded",
            rows or [(main, contrast) for contrast in main.contrasts],
            brief=True,
        )

    def _exploratory(self) -> Iterator[Table]:
        main, table = self._main, self._contrasts.table
        effects = _rows((main, each) for each in main.effects.values() if not each.planned)
        yield table("effects", f"Exploratory effects on {main.label}", effects)
        gains: list[Row] = [(main, each) for each in main.gains if not each.planned]
        yield table("gains", f"Exploratory gains in {main.label}", gains, brief=True)
        pairs: list[Row] = [(main, contrast) for contrast in main.exploratory]
        title = f"Exploratory contrasts in {main.label}"
        yield table("exploratory", title, pairs, brief=self._has_a_plan or bool(effects))

    def _of_other_outcomes(self) -> Iterator[Table]:
        table, minor = self._contrasts.table, {result.label for result in self._minor.values()}
        chance = "Holm’s correction is within each outcome, so some of these will pass by chance."
        whole = [(r, e) for r in self._others for e in r.effects.values() if not e.planned]
        effects = _rows(whole)
        shown = [n for n, row in enumerate(effects) if row[0].label not in minor and row in whole]
        title = "Exploratory effects on other outcomes"
        only_slopes = not any(effect.levels for _, effect in whole)
        found = table("other-effects", title, effects, chance, brief=not only_slopes)
        yield replace(found, page_rows=shown)

        every = ((result, contrast) for result in self._others for contrast in result.exploratory)
        pairs: list[Row] = [row for row in every if row[1].difference is not None]
        shown = [
            n for n, (r, c) in enumerate(pairs) if self._inference.finds(c) and r.label not in minor
        ]
        title = "Exploratory contrasts in other outcomes"
        caption = f"The page has those that show a difference, and the file all {len(pairs)}."
        found = table("other-outcomes", title, pairs, f"{caption} {chance}", brief=True)
        yield replace(found, page_rows=shown)

    def _team_table(self) -> Table:
        inference = self._inference
        if TESTS[inference.test].fits_a_model:
            inference = inference.model_copy(update={"test": STAND_IN})
        return Contrasts(self.prefix, inference, modelled=False).table(
            "advice",
            "People with advice, against people alone and the model alone",
            [(self._main, contrast) for contrast in self._team_contrasts()],
            f"In {self._main.label}. The model is scored on the same trials as the people. Each "
            "kind of comparison is a Holm family, and those between conditions repeat others.",
            brief=True,
        )

    def _everywhere(self, rate: float | None) -> dict[str, float]:
        return {} if rate is None else dict.fromkeys(self.task.conditions, rate)

    def _team_contrasts(self) -> list[Comparison]:
        design = self.task.design
        advised = design and design.last_test.advice and not self.task.variant.always_shows
        conditions = design.conditions if design and advised else {}
        alone = {name for name, condition in conditions.items() if not condition.gives_advice}
        against_people = [
            contrast
            for contrast in (*self._main.contrasts, *self._main.other_contrasts)
            if (contrast.a in alone) != (contrast.b in alone)
        ]
        return [*against_people, *self.details.against_first, *self.details.against_model]


def _rows(rows: Iterable[Row]) -> list[Row]:
    """With an effect's parts below it."""
    return [
        (result, each)
        for result, tested in rows
        for each in (tested, *(tested.parts if isinstance(tested, EffectResult) else ()))
    ]
