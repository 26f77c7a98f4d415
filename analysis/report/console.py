"""The report command's two ends: the plan that its options give, and what it prints."""

from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path

from analysis.dataset import Dataset
from analysis.report import findings
from analysis.results import Results
from protostudy.design import AnalysisPlan, Contrast
from protostudy.errors import UserError, suggest
from protostudy.helpers.cli import console, warn
from protostudy.helpers.schema import validate


def plan_from_options(
    dataset: Dataset, options: Mapping[str, object], contrasts: Sequence[str], margin: float | None
) -> AnalysisPlan:
    """The dataset's plan, with what the options change."""
    plan = {**dict(dataset.plan), **options}
    if contrasts:
        plan["contrasts"] = [_contrast(written, margin, dataset) for written in contrasts]
    return validate(plan, AnalysisPlan, "The options")


def _contrast(written: str, margin: float | None, dataset: Dataset) -> Contrast:
    pairs = {f"{a}:{b}": (a, b) for t in dataset.tasks for a, b in permutations(t.conditions, 2)}
    if written not in pairs:
        cause = f"--contrast {written!r} does not name two conditions of one task."
        raise UserError(cause, remedy=suggest(written, pairs))
    return Contrast(a=pairs[written][0], b=pairs[written][1], margin=margin)


def print_summary(results: Results, page: Path) -> None:
    if results.notice:
        console.print(f"{results.notice}.", style="bold")
    for task in results.tasks:
        console.print(f"{task}: {findings.overview(task, results)}")
        for finding in findings.planned(task, results) or findings.exploratory(task, results):
            console.print(f"  {finding.claim} {finding.evidence}")
    for warning in results.warnings:
        warn(warning)
    console.print(f"Wrote {page}")
