"""python -m analysis.report"""

from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Annotated

import typer

from analysis.analyse import analyse
from analysis.bootstrap import Unit
from analysis.dataset import Dataset
from analysis.report import findings
from analysis.report.document import write_report
from analysis.results import Results, TestName
from analysis.sources import load, locate
from protostudy.design import AnalysisPlan, Contrast
from protostudy.errors import UserError, UserErrors, suggest
from protostudy.folders import StudyFolder, instance_folder, study_names
from protostudy.formats.export import NoAnswersError
from protostudy.formats.modes import Mode
from protostudy.helpers.cli import console, new_app, run, warn
from protostudy.helpers.schema import validate

app = new_app("Report on a study.")


@app.command()
def report(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME or PATH",
            help="A study, an export folder, an archive or a CSV file. "
            "With none, every study that has answers.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Where to write. By default the study's report/, or ./PATH-report."),
    ] = None,
    mode: Annotated[
        Mode | None,
        typer.Option(help="By default the first of live, pilot and simulated that has answers."),
    ] = None,
    version: Annotated[
        str | None, typer.Option(help="A version of the design other than the newest.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="OURS=YOURS", help="A CSV file's name for a column. Repeatable."),
    ] = None,
    any_label: Annotated[
        bool, typer.Option("--any-label", help="Accept labels that are never a CSV file's truth.")
    ] = False,
    contrast: Annotated[
        list[str] | None,
        typer.Option(metavar="A:B", help="Plan the contrast B − A, in place of any. Repeatable."),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(help="Test each --contrast for equivalence within ± this, such as 0.05."),
    ] = None,
    test: Annotated[TestName | None, typer.Option(help="The test that conclusions use.")] = None,
    unit: Annotated[Unit | None, typer.Option(help="What the bootstrap resamples.")] = None,
    draws: Annotated[int | None, typer.Option(help="Bootstrap draws.")] = None,
    alpha: Annotated[float | None, typer.Option(help="The significance level.")] = None,
    seed: Annotated[int | None, typer.Option(help="Seeds the bootstrap.")] = None,
    model_accuracy: Annotated[
        list[float] | None,
        typer.Option(help="Also reweight to this model accuracy, such as 0.9. Repeatable."),
    ] = None,
) -> None:
    """Write report.html, results.json, figures, tables and a methods section.

    Options that are left out follow the study's analysis plan. The report lists any that depart
    from it.
    """
    if not all(0 <= share <= 1 for share in model_accuracy or ()):
        raise UserError("--model-accuracy is not between 0 and 1.", remedy="Write 90% as 0.9.")
    if margin is not None and not (contrast and 0 < margin < 1):
        remedy = "Give it with --contrast, and write 5 points as 0.05."
        raise UserError("--margin cannot be used.", remedy=remedy)
    given = {"test": test, "unit": unit, "draws": draws, "alpha": alpha, "seed": seed}
    options: dict[str, object] = {key: value for key, value in given.items() if value is not None}
    columns = _mapping(column or [])

    def write(found: StudyFolder | Path, folder: Path | None) -> None:
        dataset = load(found, mode, version, columns, any_label=any_label)
        if contrast:
            options["contrasts"] = [_contrast(written, margin, dataset) for written in contrast]
        plan = validate(dict(dataset.plan) | options, AnalysisPlan, "The options")
        results = analyse(dataset, plan, model_accuracy or ())
        _summarise(results, write_report(dataset, results, folder or _default_folder(found)))

    if source is not None:
        return write(locate(source), out)
    written, problems = 0, []
    for name in study_names():
        try:
            write(StudyFolder.named(name), out / name if out else None)
            written += 1
        except NoAnswersError:
            console.print(f"{name} has no answers to report on.")
        except UserError as problem:
            problems.append(problem)
    if problems:
        raise UserErrors(problems)
    if not written:
        remedy = "Collect some, or try `python -m study simulate NAME --participants 60`."
        raise NoAnswersError("No study has answers.", file=instance_folder(), remedy=remedy)
    return None


def _mapping(pairs: Sequence[str]) -> dict[str, str]:
    if broken := [pair for pair in pairs if "=" not in pair]:
        remedy = "Write it like --column participant=worker_id."
        raise UserError(f"--column {broken[0]!r} has no '='.", remedy=remedy)
    return {o.strip(): t.strip() for o, _, t in (pair.partition("=") for pair in pairs)}


def _contrast(written: str, margin: float | None, dataset: Dataset) -> Contrast:
    pairs = {f"{a}:{b}": (a, b) for t in dataset.tasks for a, b in permutations(t.conditions, 2)}
    if written not in pairs:
        cause = f"--contrast {written!r} does not name two conditions of one task."
        raise UserError(cause, remedy=suggest(written, pairs))
    return Contrast(a=pairs[written][0], b=pairs[written][1], margin=margin)


def _default_folder(source: StudyFolder | Path) -> Path:
    if isinstance(source, StudyFolder):
        return source.report
    return Path(f"{source.resolve().stem}-report").resolve()


def _summarise(results: Results, page: Path) -> None:
    if results.notice:
        console.print(f"{results.notice}.", style="bold")
    for task in results.tasks:
        console.print(f"{task}: {findings.overview(task, results)}")
        for finding in findings.planned(task, results) or findings.exploratory(task, results):
            console.print(f"  {finding.claim} {finding.evidence}")
    for warning in results.warnings:
        warn(warning)
    console.print(f"Wrote {page}")


if __name__ == "__main__":
    run(app)
