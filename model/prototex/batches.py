"""Training batches, with every class equally often."""

import numpy as np

from model.encoders.batches import Rows

# Without a floor, a small corpus would get too few updates to learn anything.
_MIN_BATCHES = 50


def balanced_batches(
    targets: Rows, lengths: Rows, size: int, epochs: float, rng: np.random.Generator
) -> list[Rows]:
    """Every class equally often in each batch. An epoch has as many rows as the data."""
    classes = np.unique(targets)
    each = max(1, size // len(classes))
    count = max(_MIN_BATCHES, round(epochs * len(targets) / (each * len(classes))))
    columns = []
    for target in classes:
        rows = np.resize(rng.permutation(np.flatnonzero(targets == target)), count * each)
        # A little noise keeps the copies of an upsampled row out of one batch.
        noisy = lengths[rows] * rng.uniform(0.95, 1.05, len(rows))
        columns.append(rows[np.argsort(noisy)].reshape(count, each))
    return list(rng.permutation(np.hstack(columns)))
