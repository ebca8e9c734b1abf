"""A quick approximate fit that tells the sampler the posterior's shape.

It finds the mode of the population's marginal posterior, with participants integrated out. The
sampler uses the result only to change variables, so its errors cannot bias a fit.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.importance import GaussianLikelihood, Moments
from flexfit.inference.stand_in import StandIn, from_log_sigma

DRAWS = 256  # per participant, condition and round; the last round has twice as many
ROUNDS = (3, 14)  # fewest and most before the last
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

    def non_centred(self) -> Pilot:
        """The same pilot for the plain non-centred form, which makes no use of the likelihoods."""
        nothing = GaussianLikelihood(0 * self.likelihood.shift, 0 * self.likelihood.precision)
        return replace(self, likelihood=nothing, variance=np.ones_like(self.variance))


def run_pilot(hierarchy: Hierarchy, rng: np.random.Generator) -> Pilot:
    location, scale = hierarchy.normal_priors
    point = np.concatenate([location, 0 * hierarchy.partial_shapes])
    point[hierarchy.sigma_slice] = np.log(0.8 * scale[hierarchy.sigma_slice])
    shape = (len(hierarchy.covariates), hierarchy.n_effects)
    stand_in = StandIn(hierarchy, GaussianLikelihood(np.zeros(shape), np.zeros((*shape, shape[1]))))
    for finished in range(1, ROUNDS[1] + 1):
        stand_in = stand_in.refined(point, DRAWS, rng)
        point = stand_in.climb(point)
        if finished >= ROUNDS[0] and stand_in.settled:
            break
    stand_in = stand_in.refined(point, 2 * DRAWS, rng)
    point = stand_in.climb(point)

    mode = from_log_sigma(hierarchy, point)
    factor = stand_in.spread(point)
    factor[hierarchy.sigma_slice] *= mode[hierarchy.sigma_slice, None]
    population = hierarchy.unpack(mode)
    moments, means = stand_in.posterior(population), population.means(hierarchy.covariates)
    likelihood = GaussianLikelihood.implied(moments, means, population.precision, TRUST)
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
