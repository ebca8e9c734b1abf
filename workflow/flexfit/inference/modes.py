"""Finds the modes of each participant's posterior, and moves the chains between them.

Two very different accounts of one record can be divided by a valley that Stan's sampler never
crosses, and R-hat cannot see a mode that no chain visits. Given the population, participants are
independent, so all are handled at once. Arrays end in (participant, effect).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.curvature import curvature, positive_part
from flexfit.inference.density import States
from flexfit.inference.hierarchy import Hierarchy, Population

TRIES = 8  # random points, of which the best becomes a start
STEPS = 16  # from each start
MOST_MODES = 3
LEAST_SHARE, LEAST_VALLEY = 0.01, 3  # of a second mode that needs jumps: mass, and depth in nats
DEGREES = 4  # of the t proposals, whose tails are heavier than any posterior's


@dataclass(frozen=True)
class Modes:
    """Each participant's largest few, along the first axis. One who has fewer repeats the first."""

    place: NDArray
    precision: NDArray  # of the posterior there
    divided: NDArray  # (participant,): a valley parts two modes that both matter


def scattered(
    hierarchy: Hierarchy, population: Population, count: int, rng: np.random.Generator
) -> NDArray:
    """Starts for the search: half from anywhere in the ranges, and half where the data lead."""
    mean = population.means(hierarchy.covariates)
    shape = (TRIES, count // 2, hierarchy.n_people, len(hierarchy.cells))
    tries = 1.8 * rng.standard_normal(shape)[..., hierarchy.parameter_of]
    height = _heights(hierarchy, tries, population)
    best = np.take_along_axis(tries, height.argmax(axis=0)[None, ..., None], 0)[0]
    return np.concatenate([best, mean + 2 * rng.standard_normal(best.shape) @ population.factor.T])


def _heights(hierarchy: Hierarchy, effects: NDArray, population: Population) -> NDArray:
    flat = effects.reshape(-1, *effects.shape[-2:])
    found = hierarchy.by_person(hierarchy.likelihood(flat.mT, population.guess_share))
    return found.reshape(effects.shape[:-1])


def find_modes(hierarchy: Hierarchy, population: Population, starts: NDArray) -> Modes:
    """By damped Newton steps from these starts."""
    mean, prior = population.means(hierarchy.covariates), population.precision

    def log_prior(x: NDArray) -> NDArray:
        return -0.5 * np.vecdot((x - mean) @ prior, x - mean)

    x = starts.astype(float)
    height, slope, hessian = curvature(hierarchy, x, population.guess_share)
    damping = np.abs(hessian).max(axis=(-1, -2)) + 1
    for _ in range(STEPS):
        damped = hessian + prior + damping[..., None, None] * np.eye(len(prior))
        step = np.linalg.solve(damped, (slope - (x - mean) @ prior)[..., None])[..., 0]
        moved = x + step / np.abs(step).max(axis=-1, keepdims=True).clip(1)
        found = curvature(hierarchy, moved, population.guess_share)
        better = found[0] + log_prior(moved) > height + log_prior(x)
        for old, new in zip((x, height, slope, hessian), (moved, *found), strict=True):
            old[better] = new[better]
        damping = np.where(better, damping / 4, 4 * damping + 1)

    height += log_prior(x)
    remaining, people = height.copy(), np.arange(len(mean))
    chosen: list[NDArray] = []
    precisions = []
    for _ in range(MOST_MODES):
        top = remaining.argmax(axis=0)
        chosen.append(np.where(np.isfinite(remaining).any(axis=0), top, [*chosen, top][0]))
        # Capped, since a rough likelihood's Hessian can be too large to factor.
        precisions.append(positive_part(hessian[chosen[-1], people].clip(-1e8, 1e8)) + prior)
        gap = x - x[chosen[-1], people]
        remaining[np.vecdot(gap, np.matvec(precisions[-1], gap)) < 4] = -np.inf
    x, height, precision = x[chosen, people], height[chosen, people], np.array(precisions)

    mass = height - np.linalg.slogdet(precision)[1] / 2
    between = x[0] + np.linspace(0, 1, 7)[1:-1, None, None, None] * (x[1:] - x[0])
    valley = height[1:] - (_heights(hierarchy, between, population) + log_prior(between)).min(
        axis=0
    )
    matters = mass[1:] - mass[0] > np.log(LEAST_SHARE)
    return Modes(x, precision, (matters & (valley > LEAST_VALLEY)).any(axis=0))


class Jumps:
    """Redraws some participants' effects given the population, without any gradient.

    The present value joins independent candidates, and one is picked by its importance weight.
    That leaves the posterior exactly as it is (iterated sampling importance resampling). It is
    done for all of a participant's effects, and then condition by condition.
    """

    def __init__(
        self, hierarchy: Hierarchy, modes: Modes, seen: States, people: NDArray, candidates: int
    ) -> None:
        self.hierarchy, self.people = hierarchy.of_participants(people), people
        self.candidates = candidates
        draws = seen.effects[:, people].astype(float).swapaxes(0, 1)
        centred = draws - (mean := draws.mean(axis=1))[:, None]
        spread = centred.mT @ centred / len(seen) + 1e-6 * np.eye(hierarchy.n_effects)
        # The proposal has a t at each mode, one on the chains' draws, and one on the population.
        self.centres = np.concatenate([modes.place[:, people], mean[None]])
        self.precisions = np.concatenate([modes.precision[:, people], np.linalg.inv(spread)[None]])
        every = np.arange(hierarchy.n_effects)
        self.blocks = [every, *hierarchy.cells.T] if hierarchy.n_conditions > 1 else [every]

    def __call__(self, state: States, rng: np.random.Generator) -> States:
        population, effects = self.hierarchy.unpack(state.population[0]), state.effects.copy()
        for block in self.blocks:
            effects[0, self.people] = self._redraw(effects[0, self.people], block, population, rng)
        return States(state.population, effects)

    def _redraw(
        self, effects: NDArray, own: NDArray, population: Population, rng: np.random.Generator
    ) -> NDArray:
        people, square = np.arange(len(effects)), (..., own[:, None], own)
        prior = population.precision[square]
        pull = (effects - population.means(self.hierarchy.covariates)) @ population.precision
        expected = effects[:, own] - np.linalg.solve(prior, pull[:, own].T).T
        centres = np.concatenate([self.centres[..., own], expected[None]])
        precisions = [self.precisions[square], np.tile(prior, (1, len(people), 1, 1))]
        roots = np.linalg.cholesky(np.concatenate(precisions))

        # As many come from each t. The present value takes the place of one, from a t that is
        # picked by how likely it was to give that value.
        shape = (*centres.shape[:2], self.candidates // len(centres))
        noise = rng.standard_normal((*shape, len(own)))
        noise /= np.sqrt(rng.chisquare(DEGREES, (*shape, 1)) / DEGREES)
        candidates = np.hstack(centres[:, :, None] + noise @ np.linalg.inv(roots))
        white = (effects[:, None, own] - centres[:, :, None]) @ roots
        blame = _log_t(white, roots)[..., 0] + rng.gumbel(size=shape[:2])
        candidates[people, blame.argmax(axis=0) * shape[2]] = effects[:, own]

        tried = np.repeat(effects[:, None], candidates.shape[1], axis=1)
        tried[..., own] = candidates
        gap = candidates - expected[:, None]
        weight = _heights(self.hierarchy, tried.swapaxes(0, 1), population).T
        weight -= 0.5 * np.vecdot(gap @ prior, gap)
        weight -= np.logaddexp.reduce(_log_t((candidates - centres[:, :, None]) @ roots, roots))
        return tried[people, (weight + rng.gumbel(size=weight.shape)).argmax(axis=1)]


def _log_t(white: NDArray, roots: NDArray) -> NDArray:
    """Up to a constant, from points whitened by the Cholesky factors of the precisions."""
    log_determinant = np.log(np.diagonal(roots, axis1=-2, axis2=-1)).sum(axis=-1, keepdims=True)
    return log_determinant - (DEGREES + white.shape[-1]) / 2 * np.log1p(
        np.vecdot(white, white) / DEGREES
    )
