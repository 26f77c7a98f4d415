"""A Hugging Face classifier of texts, read just as `explain` reads it."""

from collections.abc import Sequence

from model.explain.classifiers.text import TextClassifier
from model.predictor.base import Naming, Predictor, ranked, text_of
from protostudy.endpoints.predictor import Inputs, Prediction


class TransformerPredictor(Predictor):
    name = "transformer"

    def __init__(self, name: str, renamed: Naming) -> None:
        self._classifier = TextClassifier(name)
        self._labels = renamed(self._classifier.labels)

    def fingerprint(self, answers: Sequence[Prediction]) -> str:
        return self._classifier.fingerprint

    def predict(self, inputs: Inputs) -> list[Prediction]:
        return ranked(self._labels, self._classifier.read([text_of(inputs)]).probabilities[0])
