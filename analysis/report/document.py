"""Putting a report together, and writing its files."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from mimetypes import guess_type
from pathlib import Path

import pandas as pd

from analysis.comparing.resampling import BOOTSTRAP_NAMES
from analysis.data.dataset import Dataset
from analysis.inference import TESTS
from analysis.output.folder import file_prefixes, publishing
from analysis.output.pages import render_page
from analysis.output.style import save_figure, styled
from analysis.report import findings, methods, summary_tables
from analysis.report.plots import Plot
from analysis.report.refit import write_refit
from analysis.report.sections import TaskSection
from analysis.report.table import Table
from analysis.results import Results
from protostudy.design.description import describe_strata


def write_report(dataset: Dataset, results: Results, out: Path) -> Path:
    """Write everything, or on failure leave `out` as it was. Returns the page's path."""
    with publishing(out, "report") as new, styled():
        paragraphs = methods.methods(dataset, results)
        prefixes = file_prefixes([task.name for task in dataset.tasks])
        page = _Page(dataset, results, new).render(paragraphs, prefixes)
        write_refit(dataset, results, prefixes, new)
        (new / "report.html").write_text(page, "utf-8")
        (new / "results.json").write_text(results.model_dump_json(indent=1) + "\n", "utf-8")
        (new / "methods.txt").write_text("\n\n".join(paragraphs) + "\n", "utf-8")
    return out / "report.html"


class _Page:
    def __init__(self, dataset: Dataset, results: Results, folder: Path) -> None:
        self._dataset, self._results, self._folder = dataset, results, folder
        self._export = dataset.export

    def render(self, paragraphs: Sequence[str], prefixes: Sequence[str]) -> str:
        dataset, results = self._dataset, self._results
        questions = self._export.design.questions if self._export else ()
        asked = self._usable_questionnaires()
        asked = asked[asked["when"] != "condition"]
        return render_page(
            "study.html",
            title=results.title,
            notice=results.notice,
            results=results,
            from_study=self._export is not None,
            test=TESTS[results.inference.test].label,
            bootstrap=BOOTSTRAP_NAMES[results.inference.unit],
            flow=methods.flow_sentence(dataset, results),
            flow_tables=self._saved(
                [
                    summary_tables.flow_table(results.flow),
                    summary_tables.unassigned_table(results.flow),
                    summary_tables.rulings_table(results.flow),
                ]
            ),
            exclusions=self._saved([summary_tables.exclusions_table(dataset.people)]),
            freeze=methods.freeze_sentence(results),
            tasks=[
                self._task(TaskSection(task, results, prefix))
                for task, prefix in zip(dataset.tasks, prefixes, strict=True)
            ],
            strata=describe_strata(self._export.sample) if self._export else "",
            questionnaire=self._saved([summary_tables.questionnaire_table(results.questions)]),
            written_answers={
                question.question: texts
                for question in questions
                if question.kind == "text"
                and (texts := list(asked.loc[asked["question"] == question.name, "answer"]))
            },
            methods=paragraphs,
        )

    def _task(self, section: TaskSection) -> dict[str, object]:
        task, results = section.task, self._results
        asked = self._usable_questionnaires()
        comments = asked[(asked["when"] == "condition") & (asked["question"] == "comment")]
        described = self._dataset.describe(task)
        return {
            "name": task.name,
            "prefix": section.prefix,
            "question": task.design.question if task.design else "",
            "described": described.conditions if described else {},
            "details": section.details,
            "overview": findings.overview(task.name, results),
            "planned": findings.planned(task.name, results),
            "exploratory": findings.exploratory(task.name, results),
            "robustness": findings.robustness(task.name, results),
            "plots": list(self._drawn(section.plots.leading())),
            "further_plots": list(self._drawn(section.plots.further())),
            "tables": self._saved(section.tables()),
            "further_tables": self._saved(section.further_tables()),
            "meanings": summary_tables.meanings(
                section.outcomes, described.columns if described else {}
            ),
            "comments": {
                name: texts
                for name in task.conditions
                if (texts := list(comments.loc[comments["condition"] == name, "answer"]))
            },
            "item_plots": list(self._drawn(section.plots.by_item())),
            "item_tables": self._saved([section.item_table()]),
            "shown_items": list(self._items(section)),
            "anyone_excluded": findings.anyone_excluded(task.name, results),
            "everyone_tables": self._saved(section.tables_with_everyone()),
        }

    def _items(self, section: TaskSection) -> Iterator[dict[str, object]]:
        stimuli = (
            {item.id: item for item in self._export.sample.bundle.items} if self._export else {}
        )
        images = self._export.images if self._export else {}
        for item in section.details.items[: summary_tables.ITEMS_ON_THE_PAGE]:
            stimulus, picture = stimuli.get(item.item), None
            if stimulus and stimulus.image and stimulus.image in images:
                content = b64encode(images[stimulus.image]).decode()
                picture = f"data:{guess_type(stimulus.image)[0]};base64,{content}"
            yield {"result": item, "stimulus": stimulus, "picture": picture}

    def _usable_questionnaires(self) -> pd.DataFrame:
        if not self._export:
            return pd.DataFrame(columns=["question", "when", "condition", "answer"])
        asked, people = self._export.questionnaires, self._dataset.people
        usable = asked["participant"].isin(people["participant"][~people["excluded"]])
        return asked[usable & (asked["answer"] != "")]

    def _drawn(self, plots: Iterable[Plot]) -> Iterator[tuple[Plot, str]]:
        for plot in plots:
            stem = self._folder / "figures" / plot.name
            yield plot, save_figure(plot.figure, stem, self._results.notice)

    def _saved(self, tables: Iterable[Table]) -> list[Table]:
        filled = [table for table in tables if table.rows]
        for table in filled:
            table.save(self._folder / "tables", self._results.notice)
        return [table.on_page() for table in filled]
