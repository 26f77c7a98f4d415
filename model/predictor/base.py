"""What the server asks of a model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar

from protostudy.endpoints.predictor import Inputs, Prediction

Naming = Callable[[Sequence[str]], Sequence[str]]
"""From a classifier's own names for its classes to the bundle's."""


class UnreadableError(Exception):
    """Its message is sent back and may be stored, so it never repeats what was typed."""


class Predictor(ABC):
    name: ClassVar[str]

    @abstractmethod
    def fingerprint(self, answers: Sequence[Prediction]) -> str:
        """A hash that changes with the model. `answers` are its own, for some of the items."""

    @abstractmethod
    def predict(self, inputs: Inputs) -> list[Prediction]:
        """The labels by the bundle's names, likeliest first. Raises `UnreadableError`."""


def text_of(inputs: Inputs) -> str:
    if not isinstance(inputs, str) or not inputs.strip():
        raise UnreadableError("This model reads texts. Give `inputs` a text that is not empty.")
    return inputs


def ranked(labels: Sequence[str], probabilities: Iterable[float]) -> list[Prediction]:
    """Of labels that are as likely, the earlier comes first, as it does for `argmax`."""
    pairs = sorted(zip(labels, probabilities, strict=True), key=lambda pair: -pair[1])
    return [Prediction(label=label, score=min(float(score), 1)) for label, score in pairs]
