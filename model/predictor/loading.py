"""Finding a study's model. Each kind is imported only if it is the one, since two need torch."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import joblib

from model.explain.fields import read_field_types
from model.explain.labels import class_names
from model.helpers.extra import require_torch
from model.predictor.base import Naming, Predictor
from model.predictor.estimator import EstimatorPredictor
from model.predictor.gallery import TRAINING_FILE, fit_on
from protostudy.bundle import Bundle
from protostudy.errors import UserError
from protostudy.folders import StudyFolder
from protostudy.helpers.spelling import loosely

_PICKLES = (".joblib", ".pkl", ".pickle")
_SAVE_IT = "Save the scikit-learn model with `joblib.dump`, and name the file with --classifier."


def load_predictor(
    folder: StudyFolder, bundle: Bundle, classifier: Any = None, labels: Sequence[str] = ()
) -> Predictor:
    """Only a file that is given as `classifier` is ever unpickled."""
    _require_editable(bundle)
    made_with, fields = bundle.provenance.settings, read_field_types(folder, bundle)
    noted = made_with.get("labels")
    labels = labels or (list(map(str, noted)) if isinstance(noted, list) else ())
    renamed = partial(_names_in, bundle, labels)
    if isinstance(classifier, str | Path):
        file = Path(classifier).expanduser()
        if not (fields or file.is_file() or file.suffix in _PICKLES):
            return _transformer(str(classifier), renamed)
        classifier = _unpickled(file)
    if classifier is not None:
        return EstimatorPredictor(classifier, fields, renamed)
    if "encoder_hash" in made_with:
        from model.predictor.prototex import ProtoTExPredictor

        return ProtoTExPredictor(folder, bundle)
    if "classifier" in made_with:
        if fields:
            cause = f"The study keeps no copy of the {made_with['classifier']} that was explained."
            raise UserError(cause, remedy=_SAVE_IT)
        try:
            return _transformer(str(made_with["classifier"]), renamed)
        except UserError as error:
            remedy = f"If it has moved, name it with --classifier. {error.remedy}"
            raise UserError(error.cause, remedy=remedy) from None
    if (training := folder.stimuli / TRAINING_FILE).exists():
        return EstimatorPredictor(fit_on(training), fields, renamed)
    raise UserError(
        "This study's predictions were imported, so it has no model of its own.",
        remedy="Add --classifier with a Hugging Face model's name or a scikit-learn model's file.",
    )


def _require_editable(bundle: Bundle) -> None:
    if any(item.image for item in bundle.items):
        cause = "This study's items are pictures, which participants cannot edit."
        raise UserError(cause, remedy="Use a what-if panel with texts or records.")
    if not any(item.prediction or item.models for item in bundle.items):
        cause = "This study's items have no predictions, so there is no model to serve."
        raise UserError(cause, remedy="For a chat, start a language model's server instead.")
    if any(item.text for item in bundle.items) and any(item.record for item in bundle.items):
        cause = "This study's items have both texts and records."
        raise UserError(cause, remedy="Give them all just one of the two.")


def _transformer(name: str, renamed: Naming) -> Predictor:
    require_torch("icu4py")
    from model.predictor.transformer import TransformerPredictor

    return TransformerPredictor(name, renamed)


def _unpickled(file: Path) -> Any:
    if not file.is_file():
        raise UserError("There is no such file.", file=file, remedy=_SAVE_IT)
    try:
        return joblib.load(file)
    except Exception as error:  # A pickle can raise anything.
        raise UserError(
            f"The model cannot be loaded ({type(error).__name__}: {error}).",
            file=file,
            remedy="Save it with `joblib.dump` under this version of scikit-learn. If it has "
            "functions of your own, pass it to `model.predictor.serve` in Python.",
        ) from None


def _names_in(bundle: Bundle, given: Sequence[str], own: Sequence[str]) -> list[str]:
    """A classifier may have classes that no item has, but not the other way round."""
    spellings = {loosely(label): label for label in bundle.labels}
    names = [
        name if name in bundle.labels else spellings.get(loosely(name), name)
        for name in class_names(own, given)
    ]
    if lacking := sorted({item.prediction for item in bundle.items if item.prediction} - {*names}):
        listed = ", ".join(map(repr, names[:10]))
        raise UserError(
            f"The bundle predicts {lacking[0]!r}, and the classifier's classes are {listed}.",
            remedy="Give the bundle's names in that order, with --label for each.",
        )
    return names
