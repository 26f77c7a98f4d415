"""The control for heat maps. Shuffled cells would look like noise, and give it away."""

import numpy as np

from model.classifiers.base import Floats
from model.classifiers.image import GRID
from model.explainers.heatmap import Heatmap


class HeatmapPlacebo(Heatmap):
    description = "a placebo: another item’s heat map, turned at random"
    placebo_for = Heatmap.name

    def scores(self, item: int) -> Floats:
        rng = self.job.rng(self.name, self.job.items[item].key)
        other = rng.choice([row for row in self.job.pool if row != item] or [item])
        turns = int(rng.integers(1, 4))
        return np.rot90(super().scores(other).reshape(GRID, GRID), turns).flatten()
