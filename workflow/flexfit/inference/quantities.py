"""A model's quantities on their natural scale, for people and for populations."""

import functools

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from flexfit.inference.hierarchy import Population, natural
from flexfit.models import graph
from flexfit.models.cards import Model

QUADRATURE_POINTS = 128


def quantities(model: Model, values: NDArray) -> dict[str, NDArray]:
    """Free parameters and derived quantities, from all parameters along the last axis."""
    named, personal = (
        dict(zip(model.parameters, np.moveaxis(values, -1, 0), strict=True)),
        model.personal,
    )
    found = graph.on_arrays([model.formula(name) for name in personal])(named)
    return dict(zip(personal, found, strict=True))


def probits(model: Model, free: NDArray) -> NDArray:
    """Free parameters (the last axis) back on the probit scale."""
    low, high = np.transpose([p.range for p in model.free.values()]).astype(free.dtype)
    return ndtri(((free - low) / (high - low)).clip(1e-7, 1 - 1e-7))


def population_moments(
    model: Model, population: Population, covariates: NDArray
) -> tuple[NDArray, NDArray]:
    """Each quantity's mean and SD among people with these covariates, as
    (draw, quantity, condition).

    Parameters' means are exact. The rest comes from fixed quasi-random points.
    """
    n_draws, n_free = len(population.mu), len(model.free)
    sigma = population.sigma
    rows, counts = np.unique(covariates, axis=0, return_counts=True)
    share = sum(
        count * ndtr((population.mu + population.slope @ row) / np.hypot(1, sigma))
        for row, count in zip(rows, counts / len(covariates), strict=True)
    )
    low, high = np.transpose([p.range for p in model.free.values()])[..., None]
    exact_means = low + (high - low) * np.reshape(share, (n_draws, n_free, -1))

    points = _points(n_free + 1)
    people = np.repeat(rows, counts, axis=0)[(points[:, -1] * len(covariates)).astype(int)]
    z = ndtri(points[:, :-1]).repeat(sigma.shape[1] // n_free, axis=1)
    effects = (population.means(people) + sigma[:, None] * z).astype(np.float32)
    by_condition = effects.reshape(n_draws, len(points), n_free, -1).swapaxes(2, 3)
    drawn = np.stack(list(quantities(model, natural(model, by_condition)).values()), axis=1)
    mean, sd = drawn.mean(axis=2, dtype=float), drawn.std(axis=2, dtype=float)
    mean[:, :n_free] = exact_means
    if "guess_share" in model.quantities:  # a group has one, so it has no spread
        share = np.broadcast_to(population.guess_share[:, None, None], mean[:, :1].shape)
        return np.hstack([mean, share]), np.hstack([sd, share * np.nan])
    return mean, sd


@functools.cache
def _points(dimensions: int) -> NDArray:
    # Moved to the middle of their cells, so that each margin is an even grid.
    ranks = qmc.Sobol(dimensions, rng=0).random(QUADRATURE_POINTS).argsort(0).argsort(0)
    return (ranks + 0.5) / QUADRATURE_POINTS
