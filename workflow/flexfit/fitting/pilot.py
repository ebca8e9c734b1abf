"""A quick approximate fit that tells the sampler the posterior's shape.

It maximises the population's marginal posterior, with participants integrated out by importance
sampling. The sampler uses it only to change variables, so its errors cannot bias a result.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import ndtr

from flexfit.fitting.hierarchy import Hierarchy
from flexfit.fitting.importance import (
    GaussianLikelihood,
    Moments,
    draw_student,
    effective_size,
    normal_coefficients,
    normalise,
    quadratic_terms,
    student_log_density,
)

DRAWS = 256  # per participant, condition and round
ROUNDS = (3, 12)  # fewest and most
# Skewed likelihoods are flatter in their tails than a Gaussian, so only part of it is used.
TRUST = 0.6


@dataclass(frozen=True)
class Pilot:
    mode: NDArray  # of the population vector
    factor: NDArray  # its covariance is factor @ factor.T
    likelihood: GaussianLikelihood
    # The rest are (participant, effect). intercept + slope * Phi(x) is close to x.
    bend_intercept: NDArray
    bend_slope: NDArray
    variance: NDArray  # of the sampler's standardised effects

    def non_centred(self) -> "Pilot":
        """The same pilot for the plain non-centred form, which makes no use of the likelihoods."""
        nothing = GaussianLikelihood(0 * self.likelihood.shift, 0 * self.likelihood.precision)
        return replace(self, likelihood=nothing, variance=np.ones_like(self.variance))


def run_pilot(hierarchy: Hierarchy, rng: np.random.Generator) -> Pilot:
    location, scale = hierarchy.normal_priors
    point = np.concatenate([location, 0 * hierarchy.partial_shapes])
    point[hierarchy.sigma_slice] = np.log(0.6 * scale[hierarchy.sigma_slice])
    start = hierarchy.unpack(_from_log_sigma(hierarchy, point))
    means = start.means(hierarchy.covariates)
    moments = Moments(means, np.tile(2 * start.covariance, (len(means), 1, 1)))

    for finished in range(1, ROUNDS[1] + 1):
        draws = draw_student(moments, DRAWS * hierarchy.n_conditions, rng)
        marginal = _Marginal(hierarchy, draws, moments)
        point = marginal.climb(point)
        moments, enough = marginal.participants(point)
        if finished >= ROUNDS[0] and enough:
            break

    draws = draw_student(moments, 2 * DRAWS * hierarchy.n_conditions, rng)
    marginal = _Marginal(hierarchy, draws, moments)
    point = marginal.climb(point)
    moments, _ = marginal.participants(point)
    mode = _from_log_sigma(hierarchy, point)
    population = hierarchy.unpack(mode)
    means = population.means(hierarchy.covariates)
    likelihood = GaussianLikelihood.implied(moments, means, population.precision, TRUST)

    factor = marginal.spread(point)
    factor[hierarchy.sigma_slice] *= mode[hierarchy.sigma_slice, None]
    information = population.factor.T @ likelihood.precision @ population.factor
    backwards = np.linalg.cholesky(np.eye(hierarchy.n_effects) + information[:, ::-1, ::-1])
    to_standard = backwards[:, ::-1, ::-1].swapaxes(1, 2) @ np.linalg.inv(population.factor)
    variance = np.vecdot(to_standard @ moments.covariance, to_standard)
    return Pilot(mode, factor, likelihood, *_bend(moments), variance)


def _bend(moments: Moments) -> tuple[NDArray, NDArray]:
    """The inverse of the regression of Phi(x) on x, for normal x."""
    width = np.sqrt(1 + np.diagonal(moments.covariance, axis1=1, axis2=2))
    centre = (moments.mean / width).clip(-2.5, 2.5)
    slope = width * np.sqrt(2 * np.pi) * np.exp(centre**2 / 2)
    return moments.mean - slope * ndtr(centre), slope


def _from_log_sigma(hierarchy: Hierarchy, point: NDArray) -> NDArray:
    vector = point.copy()
    vector[..., hierarchy.sigma_slice] = np.exp(point[..., hierarchy.sigma_slice])
    return vector


class _Marginal:
    """The population's log posterior, over log sigma, for one set of participants' draws."""

    def __init__(self, hierarchy: Hierarchy, draws: NDArray, proposal: Moments) -> None:
        self.hierarchy, self.draws, self.proposal = hierarchy, draws, proposal
        self.terms = quadratic_terms(draws)
        self.log_ratio = hierarchy.log_likelihood(draws) - student_log_density(proposal, draws)

    def _densities(self, point: NDArray) -> tuple[NDArray, NDArray]:
        """The log prior, and the coefficients of each participant's population density."""
        vector = _from_log_sigma(self.hierarchy, point)
        population = self.hierarchy.unpack(vector)
        jacobian = point[..., self.hierarchy.sigma_slice].sum(axis=-1)
        return self.hierarchy.log_prior(vector) + jacobian, normal_coefficients(
            population.means(self.hierarchy.covariates),
            population.precision[..., None, :, :],
            population.log_determinant[..., None],
        )

    def _log_weights(self, coefficients: NDArray) -> NDArray:
        return self.log_ratio + np.vecmat(coefficients, self.terms)

    def _loss(self, point: NDArray) -> tuple[float, NDArray]:
        """Minus the log posterior, and its gradient by Fisher's identity."""
        step = 1e-5 * np.eye(len(point))
        prior, coefficients = self._densities(np.vstack([point, point + step, point - step]))
        weights, log_evidence = normalise(self._log_weights(coefficients[0]))
        expected = prior + np.tensordot(coefficients, np.matvec(self.terms, weights))
        up, down = np.split(expected[1:], 2)
        return -(prior[0] + log_evidence.sum()), (down - up) / 2e-5

    def climb(self, point: NDArray) -> NDArray:
        # The draws describe the posterior only near the point that they were made for.
        bounds = np.column_stack([point - 0.8, point + 0.8])
        options = {"maxiter": 30, "ftol": 0, "gtol": 0.05 * np.sqrt(len(self.draws))}
        return minimize(
            self._loss, point, jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x

    def participants(self, point: NDArray) -> tuple[Moments, bool]:
        """Each participant's posterior moments, and whether the draws suffice to tell them."""
        log_weights = self._log_weights(self._densities(point)[1])
        weights = normalise(log_weights)[0]
        needed = 4 + 4 * self.hierarchy.n_effects
        enough = np.mean(effective_size(weights) < needed) <= 0.02
        # Where a few draws hold all the weight, tempering narrows the proposal by stages.
        for _ in range(40):
            few = effective_size(weights) < needed
            if not few.any():
                break
            log_weights[few] *= 0.7
            weights[few] = normalise(log_weights[few])[0]
        found = Moments.of(self.draws, weights)
        return Moments(found.mean, found.covariance + 1e-3 * self.proposal.covariance), bool(enough)

    def spread(self, point: NDArray) -> NDArray:
        """A square root of the inverse Hessian."""
        gradient = self._loss(point)[1]
        steps = 1e-3 * np.eye(len(point))
        hessian = np.array([self._loss(point + step)[1] - gradient for step in steps]) / 1e-3
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        # No direction is much wider than its prior, whatever the noise in the Hessian says.
        return vectors / np.sqrt(values.clip(1)) @ vectors.T
