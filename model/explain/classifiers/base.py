"""What an explainer may ask of a classifier."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from model.encoders.batches import Rows, batches_in_order
from model.explain.fields import FieldType

Floats = NDArray[np.float32]
Kept = NDArray[np.bool_]
"""Variants of one input × its parts. False deletes a part."""
Medium = Literal["texts", "pictures", "records"]
Input = TypeVar("Input")


@dataclass(frozen=True)
class Reading:
    """What the classifier makes of some inputs, a row for each."""

    logits: Floats
    vectors: Floats
    """What its last layer or step is given."""
    states: Floats | None = None
    """A summary of all its layers, where the last keeps little besides the class."""

    @property
    def representation(self) -> Floats:
        """What examples are compared by."""
        return self.vectors if self.states is None else self.states

    @property
    def predictions(self) -> Rows:
        return np.asarray(self.logits.argmax(1))

    @property
    def probabilities(self) -> NDArray[np.float64]:
        return softmax(self.logits.astype(np.float64), axis=1)


class Classifier(ABC, Generic[Input]):
    reads: ClassVar[Medium]
    batch_size: ClassVar[int] = 8
    name: str
    labels: tuple[str, ...]
    """In the order of its logits."""
    fingerprint: str
    """Changes whenever it would read the same input otherwise."""
    ends_in_linear_layer: bool = True
    fields: Mapping[str, FieldType] = {}
    """The types of a record's fields."""

    def batches(self, inputs: Sequence[Input]) -> list[Rows]:
        """Every row once, in the groups that `read` takes."""
        return batches_in_order(len(inputs), self.batch_size)

    @abstractmethod
    def read(self, inputs: Sequence[Input]) -> Reading:
        """Read one of the `batches`."""

    @abstractmethod
    def count_parts(self, one: Input) -> int:
        """How many words, regions or fields an input has."""

    @abstractmethod
    def logits_with(self, one: Input, kept: Kept, *, exact: bool = False) -> Floats:
        """The logits of each variant of one input. Unless `exact`, 16 bits may do."""
