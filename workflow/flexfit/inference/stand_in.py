"""The hierarchy with each likelihood replaced by a Gaussian, found by expectation propagation.

A point is a population vector with log sigma in place of sigma.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.importance import (
    GaussianLikelihood,
    Moments,
    draw_student,
    effective_size,
    normal_coefficients,
    normalise,
    positive_part,
    quadratic_terms,
    student_log_density,
)


def from_log_sigma(hierarchy: Hierarchy, point: NDArray) -> NDArray:
    vector = point.copy()
    vector[..., hierarchy.sigma_slice] = np.exp(point[..., hierarchy.sigma_slice])
    return vector


@dataclass(frozen=True)
class _Sample:
    """Draws of each participant's effects, with log likelihood minus log proposal density."""

    terms: NDArray
    exact: NDArray
    gaussian: NDArray


@dataclass(frozen=True)
class StandIn:
    hierarchy: Hierarchy
    likelihood: GaussianLikelihood
    settled: bool = False  # whether the last refinement could make nearly all of its correction
    sample: _Sample | None = None  # corrects the marginal posterior for the Gaussians' errors

    def posterior(self, population: Population) -> Moments:
        covariance = np.linalg.inv(population.precision + self.likelihood.precision)
        pull = population.means(self.hierarchy.covariates) @ population.precision
        return Moments(np.matvec(covariance, pull + self.likelihood.shift), covariance)

    def refined(self, point: NDArray, count: int, rng: np.random.Generator) -> StandIn:
        hierarchy, old = self.hierarchy, self.likelihood
        posterior = self.posterior(hierarchy.unpack(from_log_sigma(hierarchy, point)))
        # The likelihood is a product over conditions, so each is matched in its few dimensions.
        cells = np.arange(hierarchy.n_effects).reshape(-1, hierarchy.n_conditions).T
        blocks = (slice(None), cells[:, :, None], cells[:, None, :])
        own = Moments(
            np.concatenate(posterior.mean[:, cells]), np.concatenate(posterior.covariance[blocks])
        )
        current = GaussianLikelihood(
            np.concatenate(old.shift[:, cells]), np.concatenate(old.precision[blocks])
        )
        draws = draw_student(own, count, rng)
        effects = draws.reshape(-1, len(cells), *draws.shape[1:]).transpose(0, 2, 3, 1)
        exact = np.concatenate(
            hierarchy.condition_log_likelihood(effects.reshape(len(effects), count, -1))
        )
        log_proposal = student_log_density(own, draws)
        matched, settled = _match_moments(own, current, draws, exact, log_proposal)

        shift, precision = np.zeros_like(old.shift), np.zeros_like(old.precision)
        shift[:, cells] = matched.shift.reshape(-1, *cells.shape)
        precision[blocks] = matched.precision.reshape(-1, *cells.shape, cells.shape[1])
        sample = None
        # Across several conditions the draws are too sparse, and would invent information.
        if settled and len(cells) == 1:
            gaussian = matched.log_density(draws)
            sample = _Sample(quadratic_terms(draws), exact - log_proposal, gaussian - log_proposal)
        return StandIn(hierarchy, GaussianLikelihood(shift, precision), settled, sample)

    def _loss(self, point: NDArray) -> tuple[float, NDArray]:
        """Minus the log marginal posterior, and its gradient by Fisher's identity."""
        hierarchy, step = self.hierarchy, 1e-5 * np.eye(len(point))
        points = np.vstack([point, point + step, point - step])
        vectors = from_log_sigma(hierarchy, points)
        prior = hierarchy.log_prior(vectors) + points[:, hierarchy.sigma_slice].sum(axis=1)
        nearby = hierarchy.unpack(vectors)
        coefficients = normal_coefficients(
            nearby.means(hierarchy.covariates),
            nearby.precision[:, None],
            nearby.log_determinant[:, None],
        )
        posterior = self.posterior(hierarchy.unpack(vectors[0]))
        # Evidence is prior × likelihood / posterior at any x. At x = 0 the likelihood is 1.
        scaled = np.linalg.solve(posterior.covariance, posterior.mean[..., None])[..., 0]
        surprise = np.linalg.slogdet(posterior.covariance)[1] + np.vecdot(posterior.mean, scaled)
        evidence, expected = coefficients[0, :, 0] + surprise / 2, posterior.expected_terms()
        if sample := self.sample:
            log_population = np.vecmat(coefficients[0], sample.terms)
            exact, exact_total = normalise(log_population + sample.exact)
            gaussian, gaussian_total = normalise(log_population + sample.gaussian)
            evidence += exact_total - gaussian_total
            expected += np.matvec(sample.terms, exact - gaussian)
        up, down = np.split((prior + np.tensordot(coefficients, expected))[1:], 2)
        return -(prior[0] + evidence.sum()), (down - up) / 2e-5

    def climb(self, point: NDArray) -> NDArray:
        """Toward the marginal posterior's mode, as far as this stand-in can be trusted."""
        bounds = np.column_stack([point - 0.6, point + 0.6])
        # L-BFGS-B clips its gradient to the bounds: a tolerance past them would stop it at once.
        tolerance = min(0.03 * np.sqrt(len(self.likelihood.shift)), 0.5)
        options = {"maxiter": 30, "ftol": 0, "gtol": tolerance}
        return minimize(
            self._loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x

    def spread(self, point: NDArray) -> NDArray:
        """A square root of the inverse Hessian."""
        gradient = self._loss(point)[1]
        steps = 1e-3 * np.eye(len(point))
        hessian = np.array([self._loss(point + step)[1] - gradient for step in steps]) / 1e-3
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        # No direction is much wider than its prior, even where the climb stopped short.
        return vectors / np.sqrt(values.clip(1)) @ vectors.T


def _match_moments(
    posterior: Moments,
    current: GaussianLikelihood,
    draws: NDArray,
    log_likelihood: NDArray,
    log_proposal: NDArray,
) -> tuple[GaussianLikelihood, bool]:
    """The Gaussian likelihoods that give the same moments as the exact ones."""
    precision = np.linalg.inv(posterior.covariance)
    centred = draws - posterior.mean[:, None]
    gaussian = -0.5 * np.vecdot(centred @ precision, centred) - log_proposal
    error = log_likelihood - current.log_density(draws)
    # Where a few draws would hold all the weight, the correction is made by stages.
    needed, strength = 4 * (1 + draws.shape[-1]), np.ones((len(draws), 1))
    for _ in range(30):
        weights = normalise(gaussian + strength * error)[0]
        if not (few := effective_size(weights) < needed).any():
            break
        strength[few] *= 0.6
    # Both from the same draws, so that their noise cancels and a flat likelihood stays flat.
    exact, approximate = Moments.of(draws, weights), Moments.of(draws, normalise(gaussian)[0])
    floor = 1e-4 * posterior.covariance
    gained = np.linalg.inv(exact.covariance + floor) - np.linalg.inv(approximate.covariance + floor)
    updated = positive_part(current.precision + gained)
    mean = posterior.mean + exact.mean - approximate.mean
    shift = np.matvec(precision - current.precision + updated, mean)
    shift += current.shift - np.matvec(precision, posterior.mean)
    return GaussianLikelihood(shift, updated), bool(np.mean(strength < 1) <= 0.05)
