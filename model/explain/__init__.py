"""`explain`: read the tables, load the classifier, and hand both on.

The classifier's libraries take seconds to load, so they are imported once the tables are read.
"""

from pathlib import Path
from typing import Any

import pandas as pd

from model.data.pictures import PictureStore
from model.data.stimuli import CREDITS
from model.explain.cases import ITEMS, TRAIN, read_cases, record_cases
from model.explain.options import Options
from model.helpers.extra import require_torch
from protostudy.bundle import Bundle
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.schema import validate
from protostudy.helpers.table_options import TableFlags


def explain(
    name: str,
    classifier: Any,
    train: pd.DataFrame | Path | str,
    items: pd.DataFrame | Path | str,
    *,
    label_column: str = "label",
    **options: Any,
) -> Bundle:
    """Write the bundle of the study `name`, and return it.

    `classifier` is a Hugging Face model's name or folder, with two files of texts or pictures; or
    a fitted scikit-learn classifier, with two data frames of records. `options` are the command's:
    `methods`, `examples`, `pool`, `labels`, `positive`, `seed` and `picture_size`.
    """
    folder, chosen = StudyFolder.existing(name), validate(options, Options, "explain()")
    match classifier, train, items:
        case str() | Path(), str() | Path(), str() | Path():
            flags = TableFlags(column=[f"label={label_column}"] * (label_column != "label"))
            return explain_files(folder, str(classifier), Path(train), Path(items), chosen, flags)
        case _, pd.DataFrame(), pd.DataFrame() if not isinstance(classifier, str | Path):
            return _explain_records(folder, classifier, train, items, label_column, chosen)
    raise UserError(
        "The classifier and the tables do not go together.",
        remedy="Give a Hugging Face model's name with two files, or a fitted scikit-learn "
        "classifier with two data frames.",
    )


def explain_files(
    folder: StudyFolder, name: str, train: Path, items: Path, options: Options, flags: TableFlags
) -> Bundle:
    require_torch("captum", "icu4py")
    of_train, of_items, of_credits = flags.for_each(TRAIN, ITEMS, CREDITS)
    store = PictureStore(folder.run / "cache" / "pictures", options.picture_size, of_credits)
    shown = read_cases(items, ITEMS, of_items, store)
    training = read_cases(train, TRAIN, of_train, store)
    if (has_pictures := bool(shown[0].shown.image)) != bool(training[0].shown.image):
        cause = "Only one of the two tables has pictures."
        raise UserError(cause, file=train, remedy="Give both what the classifier reads.")

    from model.explain.build import write_explanations
    from model.explain.classifiers.image import ImageClassifier
    from model.explain.classifiers.text import TextClassifier

    classifier = ImageClassifier(name) if has_pictures else TextClassifier(name)
    return write_explanations(folder, classifier, training, shown, store, options)


def _explain_records(
    folder: StudyFolder,
    estimator: Any,
    train: pd.DataFrame,
    items: pd.DataFrame,
    label: str,
    options: Options,
) -> Bundle:
    require_torch("captum")
    from model.explain.build import write_explanations
    from model.explain.classifiers.records import RecordClassifier, check_estimator

    check_estimator(estimator)
    fields = list(getattr(estimator, "feature_names_in_", (c for c in train if c != label)))
    training = record_cases(train, fields, label, "train")
    shown = record_cases(items, fields, label, "items")
    classifier = RecordClassifier(estimator, train[fields], items[fields])
    store = PictureStore(folder.run)
    return write_explanations(folder, classifier, training, shown, store, options)
