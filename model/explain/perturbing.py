"""Attributions over a mask of an item's parts. They need only the classifier's output, so they
suit every family."""

from collections.abc import Callable

import numpy as np
import torch
from captum.attr import KernelShap, Occlusion
from scipy.special import logsumexp
from torch import Tensor

from model.explain.classifiers.base import Floats
from model.explain.job import Job
from model.explain.shapley import shares_of

_LEAST_SAMPLES, _SAMPLES_A_PART = 300, 4
_ROUNDED_AWAY = 0.1
"""16 bits hold a confident model's logits to about 0.03, so smaller attributions are noise."""

Forward = Callable[[Tensor], Tensor]


def shapley_values(job: Job, item: int) -> Floats:
    """Each part's share of what the parts together add to the prediction's log-odds."""
    count = job.classifier.count_parts(job.items[item].given)

    def attribute(forward: Forward) -> Floats:
        rng = job.rng("orders")
        return shares_of(lambda kept: forward(torch.as_tensor(kept)).numpy(), count, rng)

    return _beyond_rounding(attribute, job, item)


def kernel_shap(job: Job, item: int) -> Floats:
    """Shapley values from fewer passes. They are exact only if those cover every subset."""
    count = job.classifier.count_parts(job.items[item].given)
    if 2**count <= (samples := max(_LEAST_SAMPLES, _SAMPLES_A_PART * count)):
        return shapley_values(job, item)

    def attribute(forward: Forward) -> Floats:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(job.options.seed)
            values = KernelShap(forward).attribute(
                torch.ones(1, count), n_samples=samples, perturbations_per_eval=samples
            )
        return np.asarray(values[0], np.float32)

    return _beyond_rounding(attribute, job, item)


def occlusion(job: Job, item: int, side: int, window: int) -> Floats:
    """For each square of a grid, the mean fall in log-odds under the windows that cover it."""

    def attribute(forward: Forward) -> Floats:
        values = Occlusion(forward).attribute(
            torch.ones(1, side, side), (window, window), perturbations_per_eval=side**2
        )
        return np.asarray(values.flatten(), np.float32)

    return _beyond_rounding(attribute, job, item)


def _beyond_rounding(attribute: Callable[[Forward], Floats], job: Job, item: int) -> Floats:
    """In 16 bits, and again in 32 where no part moves the prediction much."""
    rough = attribute(_log_odds(job, item, exact=False))
    if abs(rough).max(initial=0) >= _ROUNDED_AWAY:
        return rough
    return attribute(_log_odds(job, item, exact=True))


def _log_odds(job: Job, item: int, *, exact: bool) -> Forward:
    """The prediction's log-odds under a mask. A confident model's probability hardly moves."""
    given, said = job.items[item].given, job.of_items.predictions[item]

    def forward(masks: Tensor) -> Tensor:
        kept, inverse = np.unique(masks.flatten(1).bool().numpy(), axis=0, return_inverse=True)
        logits = job.classifier.logits_with(given, kept, exact=exact)[inverse]
        return torch.as_tensor(logits[:, said] - logsumexp(np.delete(logits, said, 1), axis=1))

    return forward
