"""Fitting a linear or logistic model with crossed random intercepts, by maximum likelihood."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.special import expit

from analysis.layout import Floats, Ints, NotEstimableError

# A longer memory than L-BFGS's usual halves the steps that a variance takes to near zero.
_OPTIMISER = {"maxit": 1000, "m_lbfgs": 30}
_OUT_OF_ITERATIONS = 1
_NO_CONVERGENCE = "The mixed model did not converge."


@dataclass(frozen=True)
class Estimates:
    coefficients: Floats
    covariance: Floats
    sds: Floats
    """Of each random term."""
    residual_sd: float | None = None


def fit_model(y: Floats, x: Floats, groups: Sequence[Ints], *, logistic: bool) -> Estimates:
    """The first column of `x` is the intercept, and each of `groups` is a random term."""
    try:
        if not groups:
            return _least_squares(y, x)
        found = (_logistic if logistic else _linear)(y, x, groups)
        np.linalg.cholesky(np.asarray_chkfinite(found.covariance))
    except ValueError:  # Also numpy's, for a singular matrix.
        raise NotEstimableError(_NO_CONVERGENCE) from None
    return found


def _logistic(y: Floats, x: Floats, groups: Sequence[Ints]) -> Estimates:
    """gpboost gives standard errors and no covariances.

    The information at the random effects' modes supplies the correlations. Its own standard errors
    would be up to 5% too small.
    """
    model = _maximised(y, x, groups, "bernoulli_logit")
    coefficients, errors = model.get_coef(std_err=True, format_pandas=False)
    variances = model.get_cov_pars(format_pandas=False)
    modes = np.asarray(model.predict_training_data_random_effects()).sum(axis=1)
    chances = expit(x @ coefficients + modes)
    covariance = np.linalg.inv(_information(x, groups, variances, chances * (1 - chances)))
    scales = errors / np.sqrt(np.abs(np.diag(covariance)))
    return Estimates(coefficients, covariance * np.outer(scales, scales), np.sqrt(variances))


def _linear(y: Floats, x: Floats, groups: Sequence[Ints]) -> Estimates:
    # The optimiser's tolerance suits scores of about unit size.
    centre, unit = y.mean(), y.std()
    scores = (y - centre) / unit
    start = _rough_variances(scores, x, groups)
    # This is the same likelihood as "gaussian", whose gradient is quadratic in participants.
    model = _maximised(
        scores, x, groups, "gaussian_latent", init_aux_pars=start[:1], init_cov_pars=start[1:]
    )
    coefficients = unit * model.get_coef(format_pandas=False)
    coefficients[0] += centre
    (residual,) = unit**2 * model.get_aux_pars(format_pandas=False)
    variances = unit**2 * model.get_cov_pars(format_pandas=False)
    covariance = np.linalg.inv(_information(x, groups, variances, np.full(len(y), 1 / residual)))
    return Estimates(coefficients, covariance.astype(float), np.sqrt(variances), residual**0.5)


def _rough_variances(y: Floats, x: Floats, groups: Sequence[Ints]) -> Floats:
    """The residual's and each term's, from means. Without them, large studies take many steps."""
    left, spreads = y - x @ np.linalg.lstsq(x, y)[0], {}
    for term, codes in sorted(enumerate(groups), key=lambda pair: pair[1].max()):
        counts = np.bincount(codes)
        means = np.bincount(codes, left) / counts
        left, spreads[term] = left - means[codes], (means.var(), (1 / counts).mean())
    terms = (spread - noise * left.var() for _, (spread, noise) in sorted(spreads.items()))
    return np.maximum([left.var(), *terms], 0.01)


def _least_squares(y: Floats, x: Floats) -> Estimates:
    coefficients = np.linalg.lstsq(x, y)[0].astype(float)
    residual = np.square(y - x @ coefficients).sum() / (len(y) - x.shape[1])
    return Estimates(coefficients, residual * np.linalg.inv(x.T @ x), np.zeros(0), residual**0.5)


def _maximised(
    y: Floats, x: Floats, groups: Sequence[Ints], likelihood: str, **start: Floats
) -> Any:
    import gpboost  # It takes a second to load, which `check` and `power` can do without.

    gpboost.register_logger(logging.getLogger("gpboost"))
    logging.getLogger("gpboost").setLevel(logging.ERROR)
    options = {"matrix_inversion_method": "cholesky", "num_parallel_threads": 1}
    try:
        model = gpboost.GPModel(likelihood, np.transpose(groups), **options)
        # The tolerance is relative to a likelihood that grows with the answers.
        model.fit(y, x, params=_OPTIMISER | start | {"delta_rel_conv": min(1e-7, 1e-3 / len(y))})
    except gpboost.basic.GPBoostError as error:
        raise NotEstimableError(f"The mixed model could not be fitted ({error}).") from None
    if model._get_convergence_status() == _OUT_OF_ITERATIONS:
        raise NotEstimableError(_NO_CONVERGENCE)
    return model


def _information(
    x: Floats, groups: Sequence[Ints], variances: Floats, precisions: Floats
) -> Floats:
    """Xᵀ V⁻¹ X, where V = diag(1 / precisions) + Σ variance × Z Zᵀ."""
    roots, starts = np.sqrt(precisions), np.arange(len(x) + 1)
    terms = zip(groups, variances, strict=True)
    z = sparse.csc_array(
        sparse.hstack([sparse.csr_array((roots * v**0.5, codes, starts)) for codes, v in terms])
    )
    # Taking the levels with the fewest answers first keeps the factors sparse.
    z, x = z[:, np.argsort(np.diff(z.indptr), kind="stable")], roots[:, None] * x
    system, shared = sparse.csc_array(z.T @ z + sparse.eye_array(z.shape[1])), z.T @ x
    solved = splu(system, permc_spec="NATURAL", diag_pivot_thresh=0).solve(shared)
    return np.asarray(x.T @ x - shared.T @ solved)
