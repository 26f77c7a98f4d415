"""A Hugging Face classifier of pictures. A picture's parts are the cells of a grid."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from transformers import AutoModelForImageClassification

from model.data.pictures import REVISION, read_as_shown
from model.encoders.batches import batches_in_order
from model.encoders.pretrained import digest, load_image_processor, loading
from model.explain.classifiers.base import Classifier, Floats, Kept, Reading
from model.explain.classifiers.transformer import Transformer

GRID = 10
"""Cells along each side."""

_COVERED_SIDE = 800
_REMEDY = (
    "The tables have pictures, so give a trained image classifier: its name on the Hugging Face "
    "Hub, or a folder made by `save_pretrained` that has its image processor too."
)


class ImageClassifier(Classifier[Path]):
    reads = "pictures"

    def __init__(self, name: str) -> None:
        self._model = Transformer(name, AutoModelForImageClassification, _REMEDY)
        with loading(name, _REMEDY, "classifier"):
            self._processor = load_image_processor(name)
        self.name, self.labels = name, self._model.labels
        self.fingerprint = digest(
            self._model.fingerprint, self._processor.to_json_string(), str(REVISION)
        )

    def read(self, inputs: Sequence[Path]) -> Reading:
        return self._model.read(self._tensors(list(map(read_as_shown, inputs))))

    def count_parts(self, one: Path) -> int:
        return GRID**2

    def logits_with(self, one: Path, kept: Kept, *, exact: bool = False) -> Floats:
        """Cells are covered before the model's own resizing and cropping, whatever those are."""
        picture = read_as_shown(one)
        picture.thumbnail((_COVERED_SIDE, _COVERED_SIDE))
        plain = picture.resize((1, 1), Image.Resampling.BOX).resize(picture.size)

        def covered(cells: Kept) -> Image.Image:
            mask = Image.fromarray(cells.reshape(GRID, GRID)).resize(picture.size)
            return Image.composite(picture, plain, mask)

        parts = batches_in_order(len(kept), self.batch_size)
        batches = (list(map(covered, kept[part])) for part in parts)
        return np.concatenate([self._model.logits(self._tensors(b), exact) for b in batches])

    def _tensors(self, pictures: list[Image.Image]) -> Any:
        return self._processor(pictures, return_tensors="pt")
