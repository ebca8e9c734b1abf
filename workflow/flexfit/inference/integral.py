"""A participant's likelihood with their own parameters integrated out: p(y | population).

Points from a t fitted to the participant's posterior are evaluated once, and reweighted for every
draw of the population. That fails for a draw with a small sigma, and for most draws where there
are many effects. Such a draw gets points of its own, from its distribution tilted toward the data.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from flexfit.inference.curvature import implied_likelihood
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.importance import (
    draw_student,
    normal_coefficients,
    normal_log_density,
    quadratic_terms,
    student_log_density,
    weight_sums,
)
from flexfit.models.kernel import LANES

MIN_ESS, LOW_QUANTILE = 50, 0.05  # over the population's draws
SHARED_POINTS, SHARED_DEGREES = 1024, 4
OWN_POINTS = (80, 32, 48, 96)  # added in turn to each draw whose ESS is too low
# Then each set replaces the last and learns from it. After three, only if the check would fail.
ADAPTED_POINTS = (256, 512, 1024, 2048, 4096, 8192, 16_384)
OWN_DEGREES = 15
TRUST = 0.8  # so that own points are wider than the posterior
NUMBERS_AT_ONCE = 128_000  # few enough to stay in the processor's cache


@dataclass(frozen=True)
class Integrals:
    """One entry for each draw of the population."""

    log_likelihood: NDArray
    ess: NDArray

    def low_ess(self, floor: float = -np.inf) -> float:
        """Among the integrals that do not lie below the log `floor`, if there are any."""
        ess = self.ess[~(self.log_likelihood < floor)]
        return float(np.quantile(ess, LOW_QUANTILE)) if len(ess) else np.inf


@dataclass(frozen=True)
class _Tilted:
    """Each draw's proposal. Noise u gives z = (u + centre) root, and x = mean + factor z."""

    mean: NDArray
    factor: NDArray
    centre: NDArray
    root: NDArray
    guess_share: NDArray

    def __getitem__(self, draws: NDArray) -> _Tilted:
        return _Tilted(*(array[draws] for array in vars(self).values()))

    def adapt(self, draws: NDArray, noise: NDArray, log_weights: NDArray) -> None:
        """Moves these draws' proposals to the moments of their weighted points.

        Few points have weight, so the present spread counts as some more.
        """
        weights, size = softmax(log_weights, axis=1), noise.shape[-1]
        mean, ess = np.vecmat(weights, noise), 1 / np.vecdot(weights, weights)[:, None, None]
        centred = noise - mean[:, None]
        found = centred.mT * weights[:, None] @ centred
        lower = np.linalg.cholesky((ess * found + size * 1.2 * np.eye(size)) / (ess + size))
        self.centre[draws] = np.matvec(np.linalg.inv(lower), self.centre[draws] + mean)
        self.root[draws] = lower.mT @ self.root[draws]


class Integrand:
    """Of one participant. `effects` are their draws that go with those of `population`."""

    def __init__(
        self,
        hierarchy: Hierarchy,
        person: int,
        population: Population,
        effects: NDArray,
        rng: np.random.Generator,
    ) -> None:
        self._copies = _side_by_side(hierarchy.of_participants(np.array([person])))
        self._fitted, self._effects = population, effects
        self._rng, self._seed = rng, rng.integers(2**63)
        mean, covariance = effects.mean(axis=0), np.atleast_2d(np.cov(effects.T))

        root = np.linalg.cholesky(covariance)
        noise = draw_student((SHARED_POINTS, len(mean)), SHARED_DEGREES, rng)
        self._points = mean + noise @ root.T
        self._log_proposal = student_log_density(noise, SHARED_DEGREES) - np.linalg.slogdet(root)[1]
        self._as_learner = self._by_series(self._points)

        means = self._means(population)
        self._shift, self._precision = implied_likelihood(
            effects, means, population.covariance, TRUST
        )

    def integrate(self, population: Population, floor: float = -np.inf) -> Integrals:
        """An integral that is found to lie below the log `floor` gets no adapted points."""
        sums, points = self._shared_sums(population), np.full(len(population.mu), SHARED_POINTS)
        found = Integrals(sums[0] - np.log(points), np.exp(2 * sums[0] - sums[1]))
        own = np.flatnonzero(found.ess < MIN_ESS)
        sums[:, own], points[own] = -np.inf, 0
        tilted = self._tilted(population[own])
        for count in OWN_POINTS + ADAPTED_POINTS:
            if count > ADAPTED_POINTS[2] and found.low_ess(floor) >= MIN_ESS:
                break
            matters = (found.log_likelihood >= floor) | (count in OWN_POINTS)
            short = np.flatnonzero((matters & (found.ess < MIN_ESS))[own])
            for some in _batches(short, count * len(self._shift)):
                noise = draw_student((len(some), count, len(self._shift)), OWN_DEGREES, self._rng)
                log_weights, draws = self._own_weights(tilted[some], noise), own[some]
                if count in ADAPTED_POINTS:  # one huge weight from a poor proposal would linger
                    sums[:, draws], points[draws] = -np.inf, 0
                    tilted.adapt(some, noise, log_weights)
                sums[:, draws] = np.logaddexp(sums[:, draws], weight_sums(log_weights))
                points[draws] += count
            found = Integrals(sums[0] - np.log(points), np.exp(2 * sums[0] - sums[1]))
        return found

    def change(self, moved: Population) -> NDArray:
        """In the log integral, as each of the fit's draws moves, from only a few points.

        The first point is the fit's own draw of the effects, and every point keeps its noise in the
        move. So the noise has the distribution that it would have as a variable of the posterior,
        and importance weights made from these changes are exact however few the points are.
        """
        return self._from_few(moved) - self._fitted_from_few

    def _from_few(self, population: Population) -> NDArray:
        shape = (len(self._effects), LANES, len(self._shift))
        noise = draw_student(shape, OWN_DEGREES, np.random.default_rng(self._seed))
        noise[:, 0] = self._fitted_noise
        return weight_sums(self._own_weights(self._tilted(population), noise))[0]

    @cached_property
    def _fitted_from_few(self) -> NDArray:
        return self._from_few(self._fitted)

    @cached_property
    def _fitted_noise(self) -> NDArray:
        tilted = self._tilted(self._fitted)
        gap = (self._effects - tilted.mean)[..., None]
        return np.linalg.solve(tilted.factor @ tilted.root.mT, gap)[..., 0] - tilted.centre

    def _means(self, population: Population) -> NDArray:
        return population.means(self._copies.covariates[:1])[:, 0]

    def _shared_sums(self, population: Population) -> NDArray:
        priors = normal_coefficients(
            self._means(population), population.precision, population.log_determinant
        )
        terms, sums = quadratic_terms(self._points), np.empty((2, len(priors)))
        for some in _batches(np.arange(len(priors)), SHARED_POINTS):
            log_likelihood = self._log_likelihood(self._as_learner, population.guess_share[some])
            log_weights = priors[some] @ terms
            log_weights += log_likelihood - self._log_proposal
            sums[:, some] = weight_sums(log_weights)
        return sums

    def _tilted(self, population: Population) -> _Tilted:
        mean, factor = self._means(population), population.factor
        precision = np.eye(len(self._shift)) + factor.mT @ self._precision @ factor
        root = np.linalg.inv(np.linalg.cholesky(precision))
        centre = np.matvec(root, np.vecmat(self._shift - mean @ self._precision, factor))
        return _Tilted(mean, factor, centre, root, population.guess_share)

    def _own_weights(self, tilted: _Tilted, noise: NDArray) -> NDArray:
        z = (noise + tilted.centre[:, None]) @ tilted.root
        as_learner = self._by_series(tilted.mean[:, None] + z @ tilted.factor.mT)
        log_volume = np.linalg.slogdet(tilted.root)[1][:, None]
        log_ratio = normal_log_density(z) + log_volume - student_log_density(noise, OWN_DEGREES)
        return self._log_likelihood(as_learner, tilted.guess_share) + log_ratio

    def _by_series(self, points: NDArray) -> NDArray:
        """The log-likelihoods without guessing, as (series, ...), of points as (..., effect)."""
        found = self._copies.likelihood(points.reshape(-1, LANES, points.shape[-1]).mT)
        return np.moveaxis(found.reshape(*points.shape[:-1], -1), -1, 0)

    def _log_likelihood(self, as_learner: NDArray, guess_share: NDArray) -> NDArray:
        """Of all series together, as (draw, point), under each draw's own share of guesses."""
        if not guess_share.any():
            return as_learner.sum(axis=0)
        share = guess_share[:, None].astype(np.float32)
        total = np.zeros((len(share), as_learner.shape[-1]))
        for learner, guess in zip(as_learner, self._copies.as_guess, strict=False):
            top = np.maximum(learner, guess)
            learns, guesses = np.exp([learner - top, guess - top]).astype(np.float32)
            total += top + np.log((1 - share) * learns + share * guesses)
        return total


def _batches(draws: NDArray, numbers_each: int) -> list[NDArray]:
    step = max(1, NUMBERS_AT_ONCE // numbers_each)
    return [draws[first : first + step] for first in range(0, len(draws), step)]


def _side_by_side(alone: Hierarchy) -> Hierarchy:
    """A copy of one participant for each lane of the kernel, so that each can take a point."""
    count = len(alone.series.length)
    copies = replace(
        alone.series.of_series(np.tile(np.arange(count), LANES)),
        participants=alone.series.participants * LANES,
        participant=np.arange(LANES).repeat(count),
    )
    return replace(alone, series=copies, covariates=alone.covariates.repeat(LANES, axis=0))
