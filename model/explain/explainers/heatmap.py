"""The regions of a picture without which the prediction weakens most."""

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image

from model.explain.classifiers.base import Floats
from model.explain.classifiers.image import GRID
from model.explain.explainers.base import Attribution, Row, strongest
from model.explain.perturbing import occlusion

_WINDOW = 3
_HOTTEST = GRID**2 // 5
_OPACITY = 0.6


class Heatmap(Attribution):
    description = "a heat map of how far covering each region lowers the prediction’s log-odds"
    reads = "pictures"
    kind = "picture"

    def attribute(self, item: int) -> Floats:
        return occlusion(self.job, item, GRID, _WINDOW)

    def rows(self, item: int, scores: Floats) -> list[Row]:
        if scores.max() <= 0:  # No region speaks for the prediction, so the map would be blank.
            return []
        store = self.job.pictures
        with Image.open(store.files[str(self.job.items[item].shown.image)]) as picture:
            grey = picture.convert("L").convert("RGB")
        cells = Image.fromarray(scores.clip(0).reshape(GRID, GRID) / scores.max())
        heat = np.asarray(cells.resize(grey.size, Image.Resampling.BICUBIC)).clip(0, 1)
        # Over grey, no colour of the picture's own can pass for heat.
        colours = Image.fromarray(colormaps["inferno"](heat, bytes=True)).convert("RGB")
        return [{"image": store.add_image(Image.blend(grey, colours, _OPACITY))}]

    def marked(self, scores: Floats) -> NDArray[np.bool_]:
        return strongest(scores, _HOTTEST)
