"""Importance sampling over each participant's effects, for the pilot and the score.

Arrays run over participants first: draws are (participant, draw, effect).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

DEGREES = 4  # of the t proposal, whose tails are heavier than any posterior's


@dataclass(frozen=True)
class Moments:
    mean: NDArray  # (participant, effect)
    covariance: NDArray  # (participant, effect, effect)

    @classmethod
    def of(cls, draws: NDArray, weights: NDArray) -> Moments:
        mean = (weights[:, None, :] @ draws)[:, 0]
        centred = draws - mean[:, None]
        return cls(mean, (centred.swapaxes(1, 2) * weights[:, None, :]) @ centred)

    @classmethod
    def unweighted(cls, draws: NDArray) -> Moments:
        return cls.of(draws.astype(float), np.full(draws.shape[:2], 1 / draws.shape[1]))

    def expected_terms(self) -> NDArray:
        """The expectation of `quadratic_terms`."""
        terms = quadratic_terms(self.mean[:, None])[..., 0]
        row, column = np.tril_indices(self.mean.shape[1])
        terms[:, -len(row) :] += self.covariance[:, row, column]
        return terms


@dataclass(frozen=True)
class GaussianLikelihood:
    """exp(shift'x - x'precision x / 2): each participant's likelihood, roughly."""

    shift: NDArray
    precision: NDArray

    @classmethod
    def implied(
        cls, posterior: Moments, prior_mean: NDArray, prior_precision: NDArray, trust: float
    ) -> GaussianLikelihood:
        """What turns the prior into the posterior's mean and `trust` of its extra precision."""
        precision = trust * positive_part(np.linalg.inv(posterior.covariance) - prior_precision)
        shift = np.matvec(precision + prior_precision, posterior.mean)
        return cls(shift - prior_mean @ prior_precision, precision)

    def log_density(self, draws: NDArray) -> NDArray:
        return np.vecdot(self.shift[:, None] - 0.5 * draws @ self.precision, draws)


def positive_part(symmetric: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * values.clip(0)[:, None, :]) @ vectors.swapaxes(1, 2)


def draw_student(moments: Moments, count: int, rng: np.random.Generator) -> NDArray:
    """Antithetic draws from a multivariate t with each participant's moments."""
    people, size = moments.mean.shape
    half = rng.standard_normal((people, count // 2, size))
    half /= np.sqrt(rng.chisquare(DEGREES, (people, count // 2, 1)) / DEGREES)
    half = half @ np.linalg.cholesky(moments.covariance).swapaxes(1, 2)
    return moments.mean[:, None] + np.concatenate([half, -half], axis=1)


def student_log_density(moments: Moments, draws: NDArray) -> NDArray:
    size = draws.shape[-1]
    inverse = np.linalg.inv(np.linalg.cholesky(moments.covariance))
    white = (draws - moments.mean[:, None]) @ inverse.swapaxes(1, 2)
    constant = gammaln((DEGREES + size) / 2) - gammaln(DEGREES / 2)
    constant += np.linalg.slogdet(inverse)[1] - size / 2 * np.log(DEGREES * np.pi)
    return constant[:, None] - (DEGREES + size) / 2 * np.log1p(np.vecdot(white, white) / DEGREES)


def quadratic_terms(draws: NDArray) -> NDArray:
    """1, x and the products of x, along the second last axis: any normal log density is linear
    in these, so one matrix product weighs all draws under many populations."""
    x = np.ascontiguousarray(draws.swapaxes(-1, -2))
    row, column = np.tril_indices(draws.shape[-1])
    ones = np.ones_like(x[..., :1, :])
    return np.concatenate([ones, x, x[..., row, :] * x[..., column, :]], axis=-2)


def normal_coefficients(mean: NDArray, precision: NDArray, log_determinant: NDArray) -> NDArray:
    """The log density of a normal as coefficients of `quadratic_terms`, along the last axis."""
    size = mean.shape[-1]
    linear = np.matvec(precision, mean)
    constant = -0.5 * (np.vecdot(linear, mean) + size * np.log(2 * np.pi)) - log_determinant
    row, column = np.tril_indices(size)
    products = np.where(row == column, -0.5, -1.0) * precision[..., row, column]
    products = np.broadcast_to(products, (*linear.shape[:-1], len(row)))
    return np.concatenate([constant[..., None], linear, products], axis=-1)


def normalise(log_weights: NDArray) -> tuple[NDArray, NDArray]:
    """Weights that sum to one along the last axis, and the log of their former sum."""
    top = log_weights.max(axis=-1, keepdims=True)
    weights = np.exp(log_weights - top)
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (top + np.log(total))[..., 0]


def effective_size(weights: NDArray) -> NDArray:
    return 1 / np.vecdot(weights, weights)
