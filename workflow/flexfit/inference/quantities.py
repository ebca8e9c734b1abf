"""A model's quantities on their natural scale, for people and for populations."""

import functools

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri
from scipy.stats import qmc

from flexfit.inference.hierarchy import Hierarchy, Population, natural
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


def parameter_means(hierarchy: Hierarchy, population: Population, covariates: NDArray) -> NDArray:
    """Each effect's natural mean among people with these covariates, as (draw, effect)."""
    rows, counts = np.unique(covariates, axis=0, return_counts=True)
    spread = np.hypot(1, population.sigma)
    share = sum(
        count * ndtr((population.mu + population.slope @ row) / spread)
        for row, count in zip(rows, counts / len(covariates), strict=True)
    )
    low, high = np.array([p.range for p in hierarchy.model.free.values()])[hierarchy.parameter_of].T
    return low + (high - low) * share


def population_moments(
    hierarchy: Hierarchy, population: Population, covariates: NDArray
) -> tuple[NDArray, NDArray]:
    """Each quantity's mean and SD among people with these covariates, as
    (draw, quantity, condition).

    Parameters' means are exact. The rest comes from fixed quasi-random points.
    """
    model, cells = hierarchy.model, hierarchy.cells
    points = _points(len(cells) + 1)
    rows, counts = np.unique(covariates, axis=0, return_counts=True)
    people = np.repeat(rows, counts, axis=0)[(points[:, -1] * len(covariates)).astype(int)]
    z = ndtri(points[:, hierarchy.parameter_of])
    effects = (population.means(people) + population.sigma[:, None] * z).astype(np.float32)
    by_condition = effects[..., cells.T]
    drawn = np.stack(list(quantities(model, natural(model, by_condition)).values()), axis=1)
    mean, sd = drawn.mean(axis=2, dtype=float), drawn.std(axis=2, dtype=float)
    mean[:, : len(cells)] = parameter_means(hierarchy, population, covariates)[:, cells]
    if "guess_share" in model.quantities:  # a group has one, so it has no spread
        share = np.broadcast_to(population.guess_share[:, None, None], mean[:, :1].shape)
        return np.hstack([mean, share]), np.hstack([sd, share * np.nan])
    return mean, sd


@functools.cache
def _points(dimensions: int) -> NDArray:
    # Moved to the middle of their cells, so that each margin is an even grid.
    ranks = qmc.Sobol(dimensions, rng=0).random(QUADRATURE_POINTS).argsort(0).argsort(0)
    return (ranks + 0.5) / QUADRATURE_POINTS
