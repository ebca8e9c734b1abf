"""The arithmetic of importance sampling. Weights run along the last axis."""

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit, gammaln, logsumexp


def draw_student(shape: tuple[int, ...], degrees: int, rng: np.random.Generator) -> NDArray:
    """From a standard multivariate t, whose dimensions are the last axis."""
    return rng.standard_normal(shape) / np.sqrt(rng.chisquare(degrees, (*shape[:-1], 1)) / degrees)


def student_log_density(noise: NDArray, degrees: int) -> NDArray:
    size = noise.shape[-1]
    constant = gammaln((degrees + size) / 2) - gammaln(degrees / 2)
    constant -= size / 2 * np.log(degrees * np.pi)
    return constant - (degrees + size) / 2 * np.log1p(_squared_length(noise) / degrees)


def normal_log_density(noise: NDArray) -> NDArray:
    return -0.5 * (_squared_length(noise) + noise.shape[-1] * np.log(2 * np.pi))


def _squared_length(vectors: NDArray) -> NDArray:
    return np.einsum("...i,...i->...", vectors, vectors)


def quadratic_terms(points: NDArray) -> NDArray:
    """1, x and the products of x, as (term, point). Any normal log density is linear in these, so
    one matrix product weighs all points under many populations."""
    x = points.T
    row, column = np.tril_indices(len(x))
    return np.vstack([np.ones(len(points)), x, x[row] * x[column]])


def normal_coefficients(mean: NDArray, precision: NDArray, log_determinant: NDArray) -> NDArray:
    """The log densities of normals, as (normal, coefficient of `quadratic_terms`)."""
    size = mean.shape[-1]
    linear = np.matvec(precision, mean)
    constant = -0.5 * (np.vecdot(linear, mean) + size * np.log(2 * np.pi)) - log_determinant
    row, column = np.tril_indices(size)
    return np.c_[constant, linear, np.where(row == column, -0.5, -1.0) * precision[:, row, column]]


def weight_sums(log_weights: NDArray) -> NDArray:
    """The logs of each row's sum of weights and of their squares. It overwrites its argument.

    Single precision is three times faster, and the floor avoids slow denormal numbers.
    """
    top = log_weights.max(axis=1, keepdims=True)
    weights = np.subtract(log_weights, top, out=log_weights).astype(np.float32)
    np.exp(np.maximum(weights, -40, out=weights), out=weights)
    return np.log([weights.sum(axis=1), np.vecdot(weights, weights)]) + [[1], [2]] * top.T


def smoothed(log_ratios: NDArray) -> tuple[NDArray, float]:
    """Pareto-smoothed log weights, whose weights sum to one, and Pareto k."""
    log_weights, pareto_k = array_stats.psislw(-log_ratios)  # ArviZ negates its input
    return log_weights, float(pareto_k)


def bridge(within: NDArray, without: NDArray) -> tuple[float, float]:
    """A participant's score and its standard error, by bridge sampling (Meng and Wong 1996).

    The arguments are their log-likelihoods under draws from the fits with and without them. A plain
    mean over the second would rest on its few draws that come near an outlier.
    """
    both = np.r_[within, without] + np.log(len(within) / len(without))
    margin = np.log(len(both))
    score = brentq(
        lambda score: expit(both - score).sum() - len(within),
        both.min() - margin,
        both.max() + margin,
    )
    log_overlap = logsumexp(-np.logaddexp(0, both - score) - np.logaddexp(0, score - both))
    return score, float(np.exp(-log_overlap / 2))
