"""Batches of similar length, so that little of the work is padding."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]

_TOKENS_PER_BATCH = 2048


def padding_mask(lengths: Sequence[int] | Rows) -> NDArray[np.bool_]:
    """True for each real token."""
    return np.arange(int(max(lengths))) < np.asarray(lengths)[:, None]


def batches_in_order(count: int, size: int) -> list[Rows]:
    """For inputs that need no padding, or can have none."""
    return [np.arange(start, min(start + size, count)) for start in range(0, count, size)]


def batches_by_length(lengths: Rows) -> list[Rows]:
    """Every row once, shortest first, in batches of about equal work."""
    batches, order, start = [], np.argsort(lengths, kind="stable"), 0
    for end, row in enumerate(order):
        if end > start and (end + 1 - start) * lengths[row] > _TOKENS_PER_BATCH:
            batches.append(order[start:end])
            start = end
    return [*batches, order[start:]] if len(order) else []


def unpadded_batches(lengths: Rows) -> list[Rows]:
    """As `batches_by_length`, with only one length in each."""
    alike = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
    return [rows[part] for rows in alike for part in batches_by_length(lengths[rows])]
