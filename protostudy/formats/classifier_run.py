"""`run/classifier.json`: what `explain` measured, for the analysis to draw."""

from pathlib import Path

from protostudy.bundle import Provenance, read_bundle
from protostudy.folders import StudyFolder
from protostudy.formats.evaluation import ExampleQuality
from protostudy.helpers.schema import Immutable, load_json


class Deletion(Immutable):
    """What deleting a method's marks does to each item of the pool."""

    falls: tuple[float, ...]
    """In the probability of the prediction."""
    changes: tuple[bool, ...]
    """Whether another class is then predicted."""
    placebo_for: str | None = None


class ClassifierRun(Immutable):
    format: int = 1
    provenance: Provenance
    """Equals that of the bundle that was made with it."""
    training_rows: int
    pool: tuple[str, ...]
    """The ids of the items that costly methods explain."""
    examples: dict[str, ExampleQuality]
    deletions: dict[str, Deletion]


def classifier_run_file(folder: StudyFolder) -> Path:
    return folder.run / "classifier.json"


def read_classifier_run(folder: StudyFolder) -> ClassifierRun:
    remedy = f"Make it with `protostudy explain {folder.name}`."
    return load_json(classifier_run_file(folder), ClassifierRun, if_missing=remedy)


def explains_a_classifier(folder: StudyFolder) -> bool:
    """Whether the study's present bundle is from `explain`."""
    return folder.bundle.is_dir() and "classifier" in read_bundle(folder).provenance.settings
