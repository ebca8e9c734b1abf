"""Each participant's likelihood with their own parameters integrated out: p(y | population).

One set of draws per participant is evaluated once and reweighted for every draw of the
population. Half come from a t fitted to the participant's posterior. The others come from the
population draws themselves, tilted toward the participant's data, so that a draw with a small
sigma finds points inside its own narrow distribution.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.fitting.hierarchy import Hierarchy, Population
from flexfit.fitting.importance import (
    GaussianLikelihood,
    Moments,
    draw_student,
    normal_coefficients,
    normalise,
    quadratic_terms,
    student_log_density,
)

TRUST = 0.8
COMPONENTS = 250  # population draws that the proposal mixes
NUMBERS_AT_ONCE = 2_000_000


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
    """`effects` are posterior draws, and `points` is a multiple of twice COMPONENTS."""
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
    moments = Moments.of(effects.astype(float), np.full(effects.shape[:2], 1 / effects.shape[1]))
    means = population.means(hierarchy.covariates).swapaxes(0, 1)
    typical = np.linalg.inv(population.covariance.mean(axis=0) + np.diag(population.mu.var(axis=0)))
    likelihood = GaussianLikelihood.implied(moments, means.mean(axis=1), typical, TRUST)
    components = _spread_over_narrowness(population)

    tilted = []
    draws = np.empty((len(effects), points, hierarchy.n_effects))
    draws[:, : points // 2] = draw_student(moments, points // 2, rng)
    for person, shift in enumerate(likelihood.shift):
        prior_precision = population.precision[components]
        precision = prior_precision + likelihood.precision[person]
        root = np.linalg.inv(np.linalg.cholesky(precision))  # covariance = root' root
        pull = np.matvec(prior_precision, means[person, components]) + shift
        centre = np.vecmat(np.matvec(root, pull), root)
        noise = rng.standard_normal((COMPONENTS, points // 2 // COMPONENTS, len(shift)))
        draws[person, points // 2 :] = np.concatenate(centre[:, None] + noise @ root)
        log_determinant = np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1)
        tilted.append(normal_coefficients(centre, precision, log_determinant))

    log_likelihood = hierarchy.log_likelihood(draws)
    log_student = student_log_density(moments, draws)
    found = []
    for person, coefficients in enumerate(tilted):
        terms = quadratic_terms(draws[person])
        log_tilted = coefficients @ terms
        top = log_tilted.max(axis=0)
        log_mixture = top + np.log(_exp(log_tilted - top).mean(axis=0))
        log_proposal = np.logaddexp(log_student[person], log_mixture) - np.log(2)
        prior = normal_coefficients(means[person], population.precision, population.log_determinant)
        log_sums, ess, pooled = _reweigh(prior, terms, log_likelihood[person] - log_proposal)
        found.append((log_sums - np.log(points), float(np.quantile(ess, 0.05)), pooled))
    return found


def _spread_over_narrowness(population: Population) -> NDArray:
    """Population draws for the proposal, denser among the narrow ones that are hard to cover."""
    order = np.argsort(population.log_determinant)
    return order[(np.linspace(0, 1, COMPONENTS, endpoint=False) ** 1.5 * len(order)).astype(int)]


def _exp(log_values: NDArray) -> NDArray:
    """In single precision, which is three times faster. The floor avoids slow denormals."""
    values = log_values.astype(np.float32)
    return np.exp(np.maximum(values, -40, out=values), out=values)


def _reweigh(prior: NDArray, terms: NDArray, log_ratio: NDArray) -> tuple[NDArray, NDArray, float]:
    """For each population draw the log sum of weights and their ESS; and the pooled ESS."""
    rows = np.column_stack([prior, np.ones(len(prior))])
    terms = np.vstack([terms, log_ratio.clip(-1e30)])
    log_sums, ess, pooled = [], [], []
    # In slices that stay in the processor's cache.
    step = max(8, 60_000 // terms.shape[1])
    for first in range(0, len(rows), step):
        log_weights = rows[first : first + step] @ terms
        top = log_weights.max(axis=1)
        log_weights -= top[:, None]
        weights = _exp(log_weights)
        sums = weights.sum(axis=1, dtype=np.float32).astype(float)
        log_sums.append(top + np.log(sums))
        ess.append(sums**2 / np.vecdot(weights, weights))
        pooled.append((top.max(), np.exp(top - top.max()).astype(np.float32) @ weights))
    scale = normalise(np.array([top for top, _ in pooled]))[0]
    mixed = scale @ np.array([weights for _, weights in pooled])
    return np.concatenate(log_sums), np.concatenate(ess), float(mixed.sum() ** 2 / (mixed @ mixed))
