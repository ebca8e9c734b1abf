"""Finds the modes of each participant's posterior, and moves the chains between them.

Two very different accounts of one record can be divided by a valley that Stan's sampler never
crosses, and R-hat cannot see a mode that no chain visits. A cell is one participant in one
condition. Given the population, cells' likelihoods are independent, so all are handled at once.
Arrays here end in (participant, condition, parameter).
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.density import States
from flexfit.inference.hierarchy import Hierarchy, Population

STARTS, TRIES, STEPS = 12, 8, 16  # of the search; half its starts are the best of some tries
MOST_MODES = 3
LEAST_SHARE, LEAST_VALLEY = 0.01, 3  # of a second mode that needs jumps: mass, and depth in nats
CANDIDATES = 48  # for each cell in a jump
DEGREES = 4  # of the t proposals, whose tails are heavier than any posterior's


def in_cells(hierarchy: Hierarchy, effects: NDArray) -> NDArray:
    return effects[..., hierarchy.cells.T]


def as_effects(cells: NDArray) -> NDArray:
    return cells.mT.reshape(*cells.shape[:-2], -1)


def _heights(hierarchy: Hierarchy, cells: NDArray, guess_share: NDArray | float) -> NDArray:
    return hierarchy.by_cell(hierarchy.likelihood(as_effects(cells).mT, guess_share))


def curvature(
    hierarchy: Hierarchy, cells: NDArray, guess_share: NDArray | float
) -> tuple[NDArray, NDArray, NDArray]:
    """Each cell's log-likelihood, its gradient, and minus its Hessian by differences."""
    size, step = cells.shape[-1], 1e-5
    nearby = cells + step * np.eye(size + 1, size, -1)[:, None, None, None]
    shares = np.broadcast_to(guess_share, nearby.shape[:2]).ravel()
    height, slope = hierarchy.likelihood.with_gradient(
        as_effects(np.concatenate(nearby)).mT, shares
    )
    slope = np.nan_to_num(in_cells(hierarchy, slope.mT).reshape(nearby.shape), posinf=0, neginf=0)
    hessian = np.moveaxis(slope[0] - slope[1:], 0, -1) / step
    return hierarchy.by_cell(height[: len(cells)]), slope[0], (hessian + hessian.mT) / 2


def positive_part(symmetric: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * values.clip(0)[..., None, :]) @ vectors.mT


@dataclass(frozen=True)
class Modes:
    """Each cell's largest few, along the first axis. A cell with fewer repeats its largest."""

    place: NDArray
    precision: NDArray  # of the posterior there
    divided: NDArray  # (participant, condition): a valley parts two modes that both matter


def find_modes(hierarchy: Hierarchy, population: Population, rng: np.random.Generator) -> Modes:
    """By damped Newton steps from scattered starts, under this population's margins."""
    mean = in_cells(hierarchy, population.means(hierarchy.covariates))
    sigma, share = in_cells(hierarchy, population.sigma), population.guess_share
    identity = np.eye(sigma.shape[-1])
    prior = identity / sigma[..., None] ** 2

    def log_prior(x: NDArray) -> NDArray:
        return -0.5 * np.square((x - mean) / sigma).sum(axis=-1)

    def log_posterior(x: NDArray) -> NDArray:
        found = _heights(hierarchy, x.reshape(-1, *mean.shape), share)
        return found.reshape(x.shape[:-1]) + log_prior(x)

    tries = mean + 1.5 * sigma * rng.standard_normal((TRIES, STARTS // 2, *mean.shape))
    best = np.take_along_axis(tries, log_posterior(tries).argmax(axis=0)[None, ..., None], 0)[0]
    x = np.concatenate([best, mean + 2 * sigma * rng.standard_normal(best.shape)])
    height, slope, hessian = curvature(hierarchy, x, share)
    damping = np.abs(hessian * sigma[..., None] ** 2).max(axis=(-1, -2)) + 1
    for _ in range(STEPS):
        pull = (slope - (x - mean) / sigma**2)[..., None]
        step = np.linalg.solve(hessian + prior * (1 + damping[..., None, None]), pull)[..., 0]
        moved = x + step / np.abs(step / sigma).max(axis=-1, keepdims=True).clip(1)
        found = curvature(hierarchy, moved, share)
        better = found[0] + log_prior(moved) > height + log_prior(x)
        for old, new in zip((x, height, slope, hessian), (moved, *found), strict=True):
            old[better] = new[better]
        damping = np.where(better, damping / 4, 4 * damping + 1)

    height += log_prior(x)
    precision, remaining, chosen = positive_part(hessian) + prior, height.copy(), []
    for _ in range(MOST_MODES):
        chosen.append(top := remaining.argmax(axis=0)[None])
        if len(chosen) > 1:
            top[:] = np.where(np.isfinite(remaining).any(axis=0), top, chosen[0])
        gap = x - np.take_along_axis(x, top[..., None], 0)
        remaining[np.vecdot(gap, np.matvec(precision, gap)) < 4] = -np.inf
    index = (np.concatenate(chosen), *np.indices(mean.shape[:2], sparse=True))
    x, height, precision = x[index], height[index], precision[index]

    mass = height - np.linalg.slogdet(precision)[1] / 2
    between = x[0] + np.linspace(0, 1, 7)[1:-1, None, None, None, None] * (x[1:] - x[0])
    valley = height[1:] - log_posterior(between).min(axis=0)
    matters = mass[1:] - mass[0] > np.log(LEAST_SHARE)
    return Modes(x, precision, (matters & (valley > LEAST_VALLEY)).any(axis=0))


def jump(hierarchy: Hierarchy, modes: Modes, state: States, rng: np.random.Generator) -> States:
    """Redraws each cell given the population and the participant's other cells.

    The present value joins independent candidates, and one is picked by its importance weight.
    That leaves the posterior exactly as it is (iterated sampling importance resampling).
    """
    population, effects = hierarchy.unpack(state.population[0]), state.effects[0].copy()
    means, people = population.means(hierarchy.covariates), np.arange(len(effects))
    for condition, own in enumerate(hierarchy.cells.T):
        tightness = np.diag(population.precision)[own]
        expected = effects[:, own] - ((effects - means) @ population.precision)[:, own] / tightness
        # The proposal has a t at each mode, and one where the population expects the cell.
        centres = np.concatenate([modes.place[:, :, condition], expected[None]])
        prior = np.broadcast_to(np.diag(tightness), modes.precision[:1, :, 0].shape)
        roots = np.linalg.cholesky(np.concatenate([modes.precision[:, :, condition], prior]))
        which = rng.integers(len(centres), size=(CANDIDATES, len(people)))
        noise = rng.standard_normal((*which.shape, len(own)))
        noise /= np.sqrt(rng.chisquare(DEGREES, (*which.shape, 1)) / DEGREES)
        drawn = centres[which, people] + np.vecmat(noise, np.linalg.inv(roots)[which, people])
        candidates = np.concatenate([effects[None, :, own], drawn])

        white = (candidates.swapaxes(0, 1) - centres[:, :, None]) @ roots
        log_t = -(DEGREES + len(own)) / 2 * np.log1p(np.vecdot(white, white) / DEGREES)
        log_t += np.linalg.slogdet(roots)[1][..., None]
        tried = np.tile(effects, (len(candidates), 1, 1))
        tried[..., own] = candidates
        weight = _heights(hierarchy, in_cells(hierarchy, tried), population.guess_share)[
            ..., condition
        ]
        weight -= 0.5 * np.square(candidates - expected) @ tightness + np.logaddexp.reduce(log_t).T
        effects[:, own] = candidates[
            (weight + rng.gumbel(size=weight.shape)).argmax(axis=0), people
        ]
    return States(state.population, effects[None])
