"""From a classifier and its cases to the bundle and `run/classifier.json`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import mean
from typing import Any

from model.data.pictures import PictureStore
from model.encoders.pretrained import digest
from model.explain import labels
from model.explain.cases import Case
from model.explain.classifiers.base import Classifier
from model.explain.deletion import delete_marks
from model.explain.explainers import EXPLAINERS
from model.explain.explainers.base import Attribution, Explainer
from model.explain.fields import FIELDS_FILE, Fields
from model.explain.job import Job
from model.explain.options import Options
from model.helpers.example_quality import example_quality, tell_quality
from protostudy.bundle import (
    Bundle,
    Example,
    Item,
    Method,
    Provenance,
    library_versions,
    write_bundle,
)
from protostudy.errors import UserError, suggest
from protostudy.folders import StudyFolder
from protostudy.formats.classifier_run import CLASSIFIER_FILE, ClassifierRun
from protostudy.helpers.cli import console, warn
from protostudy.helpers.spelling import one_of_two
from protostudy.helpers.writing import updating

_CHECKED_ROWS = 400


def write_explanations(
    folder: StudyFolder,
    classifier: Classifier[Any],
    train: Sequence[Case],
    items: Sequence[Case],
    pictures: PictureStore,
    options: Options,
) -> Bundle:
    kinds = _chosen_explainers(options.methods, classifier)
    names = labels.class_names(classifier.labels, options.labels)
    positive = _positive(options.positive, names, classifier.labels)
    written = {case.label for case in (*train, *items)}
    named = labels.by_name(written, names, classifier.labels)
    job = Job(
        classifier=classifier,
        train=train,
        items=items,
        classes=named or labels.by_number(written, names),
        options=options,
        cache=folder.run / "cache" / "classifier",
        pictures=pictures,
    )
    if options.labels:
        _check_order(job, names, "Check the order of --label, and of any numbers in the tables.")
    elif not named:
        _check_order(job, names, "Write the classes' names as the labels.")
    right = (job.of_items.predictions == job.truths(items)).sum()
    console.print(f"{classifier.name} is right on {right:,} of {len(items):,} items.")

    explainers = [kind(job) for kind in kinds]
    methods = {
        each.name: each.explain().model_copy(update={"description": each.description})
        for each in explainers
    }
    bundle = _bundle(job, names, positive, methods)
    attributions = [each for each in explainers if isinstance(each, Attribution)]
    run = ClassifierRun(
        provenance=bundle.provenance,
        training_rows=len(train),
        pool=tuple(items[row].id for row in job.pool) if attributions else (),
        examples=example_quality(bundle, encoder=""),
        deletions={each.name: delete_marks(each) for each in attributions},
    )
    with updating(folder.run, CLASSIFIER_FILE) as new:
        (new / CLASSIFIER_FILE).write_text(run.model_dump_json(), "utf-8")
        if classifier.fields:
            types = Fields(provenance=bundle.provenance, types=dict(classifier.fields))
            (new / FIELDS_FILE).write_text(types.model_dump_json(), "utf-8")
        write_bundle(folder, bundle, pictures.files)
    _tell(folder, bundle, run)
    return bundle


def _chosen_explainers(wanted: Sequence[str], classifier: Classifier[Any]) -> list[type[Explainer]]:
    suitable = {name: kind for name, kind in EXPLAINERS.items() if not kind.refusal(classifier)}
    for name in wanted:
        if name not in EXPLAINERS:
            raise UserError(f"There is no method {name!r}.", remedy=suggest(name, suitable))
        if refusal := EXPLAINERS[name].refusal(classifier):
            cause = f"The method {name!r} does not suit this classifier. {refusal}"
            raise UserError(cause, remedy=f"Choose from {', '.join(suitable)}.")
    wanted = wanted or [name for name, kind in suitable.items() if kind.by_default]
    real = {EXPLAINERS[name].placebo_for or name for name in wanted}
    return [kind for name, kind in suitable.items() if (kind.placebo_for or name) in real]


def _positive(given: str | None, names: Sequence[str], own: Sequence[str]) -> str | None:
    if given is None:
        return None
    classes = labels.by_name([given], names, own) or labels.by_number([given], names)
    return one_of_two("--positive", names[classes[given]], names)


def _check_order(job: Job, names: Sequence[str], remedy: str) -> None:
    """Reads only a sample of the training set, so that a fault shows before the long pass."""
    rows = job.rng("numbering").permutation(len(job.train))[: max(_CHECKED_ROWS, 20 * len(names))]
    sample = replace(job, train=[job.train[row] for row in rows])
    if fault := labels.misnumbering(job.truths(sample.train), sample.of_train.predictions, names):
        raise UserError(fault, place="--train", remedy=remedy)
    if fault := labels.misnumbering(job.truths(job.items), job.of_items.predictions, names):
        raise UserError(fault, place="--items", remedy=remedy)


def _bundle(
    job: Job, names: Sequence[str], positive: str | None, methods: Mapping[str, Method]
) -> Bundle:
    items = tuple(
        Item(
            **dict(case.shown),
            id=case.id,
            truth=names[job.classes[case.label]],
            prediction=names[shares.argmax()],
            confidence=shares.max(),
            meta=case.meta,
        )
        for case, shares in zip(job.items, job.of_items.probabilities, strict=True)
    )
    picked = {pick.example for method in methods.values() for pick in method.picks()}
    # A classifier may have a thousand classes. Participants choose among those of the items.
    used = {label for item in items for label in item.answers}
    return Bundle(
        provenance=Provenance(
            data_hash=digest(*(f"{c.label} {c.key}" for c in (*job.train, *job.items))),
            settings=job.options.model_dump(mode="json")
            | {"classifier": job.classifier.name, "classifier_hash": job.classifier.fingerprint},
            seed=job.options.seed,
            versions=library_versions("captum", "numpy", "scikit-learn", "torch", "transformers"),
        ),
        labels=tuple(name for name in names if name in used or min(len(used), len(names) - 1) < 2),
        positive=positive,
        examples={
            case.id: Example(**dict(case.shown), label=names[job.classes[case.label]])
            for case in job.train
            if case.id in picked
        },
        items=items,
        methods=dict(methods),
    )


def _tell(folder: StudyFolder, bundle: Bundle, run: ClassifierRun) -> None:
    tell_quality(run.examples)
    if run.deletions:
        console.print(
            f"Attributions are for a pool of {len(run.pool):,} items, drawn with seed "
            f"{run.provenance.seed}. Deleting their marks lowers the prediction's probability by:"
        )
    for name, deletion in run.deletions.items():
        console.print(f"  {name}: {mean(deletion.falls):.2f}")
    for name, method in bundle.methods.items():
        wanted = len(run.pool) if name in run.deletions else len(bundle.items)
        if left := wanted - len(method.items or method.rows):
            warn(f"{name} has nothing for {left:,} of {wanted:,} items, which a study leaves out.")
    if "LABEL_0" in bundle.labels:
        warn("Participants would read the class 'LABEL_0'. Name each class with --label.")
    console.print(f"Wrote {folder.bundle}. Check it with `protostudy models {folder.name}`.")
    if source := folder.built_from:
        warn(f"This study has a {source}, so `protostudy build` would replace this bundle.")
