"""Batches of similar length, so that little of the work is padding."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

Rows = NDArray[np.int64]

_TOKENS_PER_BATCH = 2048
# Without a floor, a small corpus would get too few updates to learn anything.
_MIN_BATCHES = 50


def padding_mask(lengths: Sequence[int] | Rows) -> torch.Tensor:
    """True for each real token."""
    return torch.arange(int(max(lengths))) < torch.as_tensor(lengths)[:, None]


def batches_by_length(lengths: Rows) -> list[Rows]:
    """Every row once, shortest first, in batches of about equal work."""
    batches, order, start = [], np.argsort(lengths, kind="stable"), 0
    for end, row in enumerate(order):
        if end > start and (end + 1 - start) * lengths[row] > _TOKENS_PER_BATCH:
            batches.append(order[start:end])
            start = end
    return [*batches, order[start:]] if len(order) else []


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
