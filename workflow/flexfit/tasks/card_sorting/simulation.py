"""The table of simulations that serves every group."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure, Ranges, Simulations
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.session import play

BATCH = 16_384  # sessions side by side: enough to hide NumPy's overhead, and still in the cache


@dataclass(frozen=True)
class Draws:
    """Parameter sets, each with the mean and covariance of the indices over its sessions."""

    parameters: NDArray
    means: NDArray
    covariances: NDArray
    sessions: int


@dataclass(frozen=True)
class SimulationTable:
    """Draws from the ranges: many for the posteriors, and the paper's few for its search."""

    prior: Draws
    search: Draws


def simulate_table(procedure: Procedure, settings: Simulations, seed: int) -> SimulationTable:
    """Simulate everything that fitting needs. It depends on no data."""

    def part(draws: int, sessions: int, rng: np.random.Generator) -> Draws:
        return simulate(draw_parameters(settings.ranges, draws, rng), sessions, procedure, rng)

    first, second = np.random.default_rng(seed).spawn(2)
    return SimulationTable(
        prior=part(settings.draws, settings.sessions, first),
        search=part(settings.search_draws, settings.search_sessions, second),
    )


def draw_parameters(ranges: Ranges, count: int, rng: np.random.Generator) -> NDArray:
    """Draw × parameter, uniform over the ranges."""
    low, high = np.array(list(ranges.bounds().values())).T
    return rng.uniform(low, high, (count, len(low)))


def simulate(
    parameters: NDArray, sessions: int, procedure: Procedure, rng: np.random.Generator
) -> Draws:
    """Play `sessions` sessions with each parameter set, in batches, and keep only summaries."""
    width = len(INDICES)
    means = np.empty((len(parameters), width), dtype=np.float32)
    covariances = np.empty((len(parameters), width, width), dtype=np.float32)
    step = max(BATCH // sessions, 1)
    for start in range(0, len(parameters), step):
        batch = slice(start, start + step)
        # A stream per batch keeps two runs from one seed in step when a batch ends early.
        scores = play(parameters[batch].repeat(sessions, axis=0), procedure, rng.spawn(1)[0])
        scores = scores.reshape(-1, sessions, width).astype(float)
        mean = scores.mean(axis=1, keepdims=True)
        means[batch] = mean[:, 0]
        covariances[batch] = (scores - mean).mT @ (scores - mean) / (sessions - 1)
    return Draws(parameters, means, covariances, sessions)
