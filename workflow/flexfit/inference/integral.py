"""Each participant's likelihood with their own parameters integrated out: p(y | population).

One set of points per participant is evaluated once and reweighted for every draw of the
population. Up to half come from a t fitted to the participant's posterior. The others come from the
population draws themselves, tilted toward the participant's data, so that a draw with a small
sigma finds points inside its own narrow distribution.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from flexfit.inference.guides import gaussian_likelihood
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.importance import (
    GaussianLikelihood,
    Moments,
    draw_student,
    effective_size,
    normal_coefficients,
    normalise,
    quadratic_terms,
    student_log_density,
)

TRUST = 0.8
MOST_FROM_STUDENT = 8000  # beyond that, it is narrow draws that lack points
NUMBERS_AT_ONCE = 2_000_000
WEIGHTS_AT_ONCE = 128_000  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Integrals:
    log_likelihood: NDArray  # (participant, population draw)
    low_ess: NDArray  # the 5% quantile over population draws of the effective sample size
    pooled_ess: NDArray  # of the mean over population draws


def integrate(
    hierarchy: Hierarchy,
    population: Population,
    effects: NDArray,
    points: int,
    rng: np.random.Generator,
) -> Integrals:
    """With about this many points each. `effects` are the participants' posterior draws."""
    people = len(effects)
    parts = -(-people * points * hierarchy.n_effects // NUMBERS_AT_ONCE)
    found = [
        row
        for chosen in np.array_split(np.arange(people), min(parts, people))
        for row in _integrate_some(
            hierarchy.of_participants(chosen), population, effects[chosen], points, rng
        )
    ]
    return Integrals(*map(np.array, zip(*found, strict=True)))


def _integrate_some(
    hierarchy: Hierarchy,
    population: Population,
    effects: NDArray,
    points: int,
    rng: np.random.Generator,
) -> list[tuple[NDArray, float, float]]:
    moments, share = Moments.unweighted(effects), population.guess_share.mean()
    means = population.means(hierarchy.covariates).swapaxes(0, 1)
    likelihood = GaussianLikelihood(
        *gaussian_likelihood(hierarchy, effects[:, ::10].swapaxes(0, 1), share, TRUST)
    )
    components = _components(population, points // 4)
    wide = min(points // 2, MOST_FROM_STUDENT)
    each = (points - wide) // len(components)

    tilted = []
    draws = np.empty((len(effects), wide + each * len(components), hierarchy.n_effects))
    draws[:, :wide] = draw_student(moments, wide, rng)
    prior_precision = population.precision[components]
    for person, shift in enumerate(likelihood.shift):
        precision = prior_precision + likelihood.precision[person]
        root = np.linalg.inv(np.linalg.cholesky(precision))  # covariance = root' root
        pull = np.matvec(prior_precision, means[person, components]) + shift
        centre = np.vecmat(np.matvec(root, pull), root)
        noise = rng.standard_normal((len(components), each, len(shift)))
        draws[person, wide:] = np.concatenate(centre[:, None] + noise @ root)
        log_determinant = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        tilted.append(normal_coefficients(centre, precision, log_determinant))

    priors = (
        normal_coefficients(m, population.precision, population.log_determinant) for m in means
    )
    share = wide / draws.shape[1]
    for coefficients in tilted:
        coefficients[:, 0] += np.log1p(-share)
    log_student = student_log_density(moments, draws) + np.log(share)
    log_densities = (hierarchy.log_likelihood(draws, population.guess_share.mean()), log_student)
    return [_reweigh(*own) for own in zip(draws, *log_densities, tilted, priors, strict=True)]


def _components(population: Population, count: int) -> NDArray:
    """Population draws for the proposal: all, or else more of the narrow ones, which are hard."""
    order = np.argsort(population.log_determinant)
    if count >= len(order):
        return order
    return order[(np.linspace(0, 1, count, endpoint=False) ** 1.5 * len(order)).astype(int)]


def _scaled_exp(log_values: NDArray, axis: int) -> tuple[NDArray, NDArray]:
    """In single precision, which is three times faster. The floor avoids slow denormals."""
    top = log_values.max(axis=axis, keepdims=True)
    values = np.subtract(log_values, top, out=log_values).astype(np.float32)
    return np.exp(np.maximum(values, -40, out=values), out=values), top.squeeze(axis)


def _reweigh(
    draws: NDArray, log_likelihood: NDArray, log_student: NDArray, tilted: NDArray, priors: NDArray
) -> tuple[NDArray, float, float]:
    """One participant's row of `Integrals`. Both parts of the proposal carry their shares."""
    log_sums, log_squares, log_pooled = [], [], []
    step = max(64, WEIGHTS_AT_ONCE // len(priors))
    for some in (slice(first, first + step) for first in range(0, len(draws), step)):
        terms = quadratic_terms(draws[some])
        densities, top = _scaled_exp(tilted @ terms, axis=0)
        log_mixture = top + np.log(densities.mean(axis=0))
        log_weights = priors @ terms
        log_weights += log_likelihood[some] - np.logaddexp(log_student[some], log_mixture)
        weights, top = _scaled_exp(log_weights, axis=1)
        log_sums.append(top + np.log(weights.sum(axis=1)))
        log_squares.append(2 * top + np.log(np.vecdot(weights, weights)))
        log_pooled.append(top.max() + np.log(np.exp(top - top.max()).astype(np.float32) @ weights))
    log_sum, log_square = (logsumexp(parts, axis=0) for parts in (log_sums, log_squares))
    low_ess = np.quantile(np.exp(2 * log_sum - log_square), 0.05)
    pooled_ess = effective_size(normalise(np.concatenate(log_pooled))[0])
    return log_sum - np.log(len(draws)), float(low_ess), float(pooled_ess)
