"""A fitted scikit-learn classifier of records. A record's parts are its fields."""

from collections.abc import Mapping, Sequence
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from model.explain.classifiers.base import Classifier, Floats, Kept, Reading
from model.explain.fields import field_types
from protostudy.errors import UserError

Fields = Mapping[Any, Any]

_SAMPLE = 5000
_STAND_INS = 32
"""A deleted field takes its value from each of this many training records in turn."""
_LEAST = 1e-6
"""A tree's probability can be zero, which has no logarithm."""


class RecordClassifier(Classifier[Fields]):
    reads = "records"
    batch_size = 1024

    def __init__(self, estimator: Any, train: pd.DataFrame, items: pd.DataFrame) -> None:
        """Both tables have the fields alone."""
        self._estimator, self._types = estimator, _common_types(train, items)
        self.fields = field_types(pd.concat([train, items]).astype(self._types))
        best = getattr(estimator, "best_estimator_", estimator)
        steps = [step for _, step in best.steps] if isinstance(best, Pipeline) else [best]
        self._preparation = best[:-1] if len(steps) > 1 else None
        self.name, self.labels = type(steps[-1]).__name__, tuple(map(str, estimator.classes_))
        self.ends_in_linear_layer = isinstance(steps[-1], LogisticRegression)
        self._check_rule(items)
        sample = train.sample(min(_SAMPLE, len(train)), random_state=0)
        self._stand_ins = sample.head(_STAND_INS)
        answers = [self._probabilities(table) for table in (sample, items, self._mixed(sample))]
        features = self._features(sample)
        self._centre = features.mean()
        # A rare category would outweigh all else, were it scaled too.
        self._spread = features.std().where(features.nunique() > 2, 1)
        # Its answers are hashed, since a pickle would miss a change in a pipeline's functions.
        self.fingerprint = joblib.hash((self.name, sample, features, answers))

    def read(self, inputs: Sequence[Fields]) -> Reading:
        table = self._table(inputs)
        logits = _logits(self._probabilities(table))
        features = self._features(table).reindex(columns=self._centre.index, fill_value=0)
        if not self.ends_in_linear_layer:
            features = (features - self._centre) / self._spread
        return Reading(logits, features.fillna(0).to_numpy(np.float32))

    def count_parts(self, one: Fields) -> int:
        return len(self._types)

    def logits_with(self, one: Fields, kept: Kept, *, exact: bool = False) -> Floats:
        others = self._stand_ins.to_numpy(object)
        own = np.array([one[name] for name in self._types.index], object)
        variants = np.where(kept[:, None], own, others).reshape(-1, len(own))
        probabilities = self._probabilities(self._table(variants))
        return _logits(probabilities.reshape(len(kept), len(others), -1).mean(1))

    def _check_rule(self, items: pd.DataFrame) -> None:
        likeliest = np.take(self._estimator.classes_, self._probabilities(items).argmax(1))
        if others := (self._estimator.predict(self._as_fitted(items)) != likeliest).sum():
            raise UserError(
                f"For {others:,} of the items, this model's prediction is not its likeliest class.",
                remedy="Give it without its own threshold, or use `protostudy import`.",
            )

    def _mixed(self, sample: pd.DataFrame) -> pd.DataFrame:
        """Records with shuffled fields, which the classifier cannot have memorised."""
        return self._table(np.random.default_rng(0).permuted(sample.to_numpy(object), axis=0))

    def _table(self, rows: Any) -> pd.DataFrame:
        return pd.DataFrame(rows, columns=self._types.index, dtype=object).astype(self._types)

    def _as_fitted(self, table: pd.DataFrame) -> Any:
        return table if hasattr(self._estimator, "feature_names_in_") else table.to_numpy()

    def _probabilities(self, table: pd.DataFrame) -> Floats:
        try:
            return np.asarray(self._estimator.predict_proba(self._as_fitted(table)))
        except ValueError as error:
            cause = f"The classifier cannot read the records ({str(error).splitlines()[0]})."
            raise UserError(cause, remedy="Give them as it was fitted on them.") from None

    def _features(self, table: pd.DataFrame) -> pd.DataFrame:
        if self._preparation is not None:
            features = self._preparation.transform(self._as_fitted(table))
            dense = features.toarray() if hasattr(features, "toarray") else features
            table = pd.DataFrame(dense).infer_objects()
        return pd.get_dummies(table, dtype=float)


def check_estimator(estimator: Any) -> None:
    remedy = "Give a Hugging Face model's name, or a fitted classifier that has `predict_proba`."
    try:
        check_is_fitted(estimator)
    except (NotFittedError, TypeError):
        raise UserError("This is not a fitted scikit-learn model.", remedy=remedy) from None
    if not (is_classifier(estimator) and hasattr(estimator, "predict_proba")):
        raise UserError("This model gives no probabilities of classes.", remedy=remedy)
    if len(estimator.classes_) < 2 or np.ndim(estimator.classes_[0]):
        raise UserError("This model does not choose one class of several.", remedy=remedy)


def _common_types(train: pd.DataFrame, items: pd.DataFrame) -> "pd.Series[Any]":
    """For each field, a type that holds the values of both tables unchanged."""
    both = pd.concat([train, items])
    return both.astype(dict.fromkeys(train.select_dtypes("category"), "category")).dtypes


def _logits(probabilities: Floats) -> Floats:
    return np.asarray(np.log(probabilities.clip(_LEAST)), np.float32)
