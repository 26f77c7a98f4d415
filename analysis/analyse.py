"""A dataset's whole analysis: a pure function of its answers, its plan and the plan's seed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from analysis.dataset import Dataset
from analysis.flow import flow_warnings, participant_flow
from analysis.inference import find_test
from analysis.outcomes import OUTCOMES, outcomes_of
from analysis.questions import question_results
from analysis.results import Inference, OutcomeResult, Results, TaskDetails
from analysis.rulings import with_rulings
from analysis.tasks import TaskAnalysis
from protostudy.design import AnalysisPlan
from protostudy.design.factors import levels
from protostudy.errors import suggest
from protostudy.formats.bundle import library_versions
from protostudy.helpers.text import listed

MODEL_ACCURACIES = (0.0, 0.5, 0.75, 1.0)

NOTICES = {
    "simulated": "Simulated answers: no evidence about people",
    "pilot": "Pilot answers: not the study’s results",
    "preview": "Preview answers: not the study’s results",
}

_FEW_PARTICIPANTS = 7


def analyse(
    dataset: Dataset, plan: AnalysisPlan | None = None, model_accuracies: Sequence[float] = ()
) -> Results:
    """`plan` replaces the dataset's own, and the results then say how it differs."""
    manifest = dataset.export.manifest if dataset.export else None
    overrides = tuple(_overrides(dataset.plan, plan)) if plan and manifest else ()
    dataset = replace(dataset, plan=plan or dataset.plan)
    find_test(dataset.plan.test)
    flow = participant_flow(dataset)
    frozen = manifest.preregistration if manifest else None
    shares = sorted({*MODEL_ACCURACIES, *model_accuracies})
    tasks, details, nobody_excluded = {}, {}, {}
    for task in dataset.tasks:
        analysis = TaskAnalysis(dataset, task)
        tasks[task.name], details[task.name] = analysis.outcomes(), analysis.details(shares)
        nobody_excluded[task.name] = (
            TaskAnalysis(dataset, task, everyone=True).outcomes()
            if dataset.answers["excluded"].any() or dataset.ratings["excluded"].any()
            else {name: tasks[task.name][name] for name in analysis.headline}
        )
    return Results(
        title=dataset.title,
        mode=dataset.mode,
        notice=NOTICES.get(dataset.mode or "live"),
        version=manifest.version if manifest else None,
        other_versions=manifest.other_versions if manifest else {},
        preregistration=with_rulings(frozen, flow.rulings) if frozen else None,
        inference=Inference(**dataset.plan.model_dump(include=set(Inference.model_fields))),
        overrides=overrides,
        warnings=(
            *dataset.warnings,
            *flow_warnings(flow),
            *_warnings(dataset, details),
            *_singular_fits(dataset, tasks),
        ),
        flow=flow,
        tasks=tasks,
        details=details,
        nobody_excluded=nobody_excluded,
        questions=tuple(question_results(dataset)),
        software=library_versions("numpy", "scipy", "statsmodels", "gpboost"),
    )


def _overrides(planned: AnalysisPlan, used: AnalysisPlan) -> Iterator[str]:
    for key, value in used:
        if value == (own := getattr(planned, key)):
            continue
        if key == "covariates":
            own, value = (listed(names) or "none" for names in (own, value))
        if isinstance(value, tuple):
            yield f"The {key} were named when the report was made, not by the study’s plan."
        else:
            yield f"The plan has {key} = {own}, and this report uses {value}."


def _warnings(dataset: Dataset, details: Mapping[str, TaskDetails]) -> Iterator[str]:
    known = outcomes_of([*dataset.answers, *dataset.ratings])
    for outcome in dict.fromkeys(each.outcome for each in dataset.plan.questions.values()):
        if outcome and outcome not in known:
            yield (
                f"The plan names an outcome {outcome!r} that does not exist, so those tests "
                f"are missing. {suggest(outcome, known)}"
            )
    test = find_test(dataset.plan.test)
    if dataset.plan.covariates and not test.fits_a_model:
        yield (
            f"Conclusions rest on the {test.label}, which does not adjust for covariates. The "
            "mixed model beside it does."
        )
    most_factors = max(len(levels(task.factors)) for task in dataset.tasks)
    yield from filter(None, [test.doubt(most_factors)])
    usable = dataset.answers[~dataset.answers["excluded"]]
    people = usable.groupby(["task", "condition"])["participant"].nunique()
    for task in dataset.tasks:
        counts = [people.get((task.name, name), 0) for name in task.conditions]
        if not any(counts):
            yield f"Nobody has finished {task.name} with usable answers."
        elif min(counts) < _FEW_PARTICIPANTS:
            yield (
                f"A condition of {task.name} has fewer than {_FEW_PARTICIPANTS} usable "
                "participants, the fewest for which the tests’ error rates were measured."
            )
        if merged := details[task.name].merged_strata:
            yield (
                f"In {len(merged)} of the strata of {task.name}, nobody answered two items under "
                "one condition. They were merged, which errs towards wider intervals."
            )
    if dataset.export and (others := dataset.export.manifest.other_versions):
        listed = ", ".join(f"{count:,} under version {name}" for name, count in others.items())
        yield (
            f"This report covers version {dataset.export.manifest.version} of the design only. "
            f"Other participants are not in it: {listed}. Use --version to report on them."
        )


def _singular_fits(
    dataset: Dataset, tasks: Mapping[str, Mapping[str, OutcomeResult]]
) -> Iterator[str]:
    """Where conclusions rest on them. In any case, the table of models has each one."""
    for task, outcomes in tasks.items() if find_test(dataset.plan.test).fits_a_model else ():
        fits = defaultdict(list)
        planned = {name: result for name, result in outcomes.items() if result.questions}
        shown = {n: r for n, r in outcomes.items() if not (n in OUTCOMES and OUTCOMES[n].minor)}
        for name, result in (planned or shown).items():
            for term in dict.fromkeys(
                t for model in result.models.values() for t in model.singular
            ):
                fits[term].append(name)
        if fits:
            each = "; ".join(f"of {term} in {listed(names)}" for term, names in fits.items())
            yield (
                f"Some mixed models of {task} are singular fits, with a variance of about zero: "
                f"{each}. Their estimates are those of the model without that term."
            )
