"""A fitted scikit-learn classifier of texts or of records. It needs no torch."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

import pandas as pd

from model.explain.classifiers.records import check_estimator
from model.explain.fields import FieldType
from model.predictor.base import Naming, Predictor, UnreadableError, ranked, text_of
from protostudy.endpoints.predictor import Inputs, Prediction


class EstimatorPredictor(Predictor):
    name = "scikit-learn"

    def __init__(self, estimator: Any, fields: Mapping[str, FieldType], renamed: Naming) -> None:
        """Without `fields`, it reads texts."""
        check_estimator(estimator)
        self._estimator, self._fields = estimator, fields
        self._labels = renamed(tuple(map(str, estimator.classes_)))
        self._columns = list(getattr(estimator, "feature_names_in_", ()))

    def predict(self, inputs: Inputs) -> list[Prediction]:
        given = self._record(inputs) if self._fields else text_of(inputs)
        try:
            answers = self._estimator.predict_proba(self._as_fitted(given))
            return ranked(self._labels, answers[0])
        except Exception as error:  # A pipeline's own steps can raise anything.
            cause = "The model cannot read this. It may have a value that the model does not know."
            raise UnreadableError(cause) from error

    def fingerprint(self, answers: Sequence[Prediction]) -> str:
        """Of its answers, since a pickle changes with each process, and misses any function."""
        rounded = [(answer.label, round(answer.score or 0, 6)) for answer in answers]
        return sha256(repr(rounded).encode()).hexdigest()

    def _record(self, inputs: Inputs) -> pd.DataFrame:
        if isinstance(inputs, str) or inputs.keys() != self._fields.keys():
            fields = ", ".join(map(repr, self._fields))
            raise UnreadableError(f"This model reads records. Give `inputs` the fields {fields}.")
        columns = {}
        for name, kind in self._fields.items():
            try:
                columns[name] = kind.column(inputs[name])
            except (ValueError, TypeError, OverflowError) as error:
                raise UnreadableError(f"The field {name!r} cannot have this value.") from error
        return pd.DataFrame(columns)

    def _as_fitted(self, given: pd.DataFrame | str) -> Any:
        if isinstance(given, str):
            return pd.DataFrame([[given]], columns=self._columns) if self._columns else [given]
        return given[self._columns] if self._columns else given.to_numpy()
