"""Learns the sampler's change of variables: first from the modes, then from the chains' draws."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from flexfit.inference.density import Density, Guide, States
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.modes import as_effects, curvature, find_modes, in_cells, positive_part

MOST_STATES = 120  # that a guide is learnt from


def first_guess(hierarchy: Hierarchy, count: int, rng: np.random.Generator) -> States:
    """Rough draws: participants around their highest modes, and the population around them."""
    at, (normal, beta) = hierarchy.places, hierarchy.priors
    vector = np.r_[normal[:, 0], logit(beta[:, 0] / beta.sum(axis=1))]
    vector[at.sigma] = np.hypot(normal[at.mu, 1], normal[at.sigma, 1]) * 0.7
    modes = find_modes(hierarchy, hierarchy.unpack(vector), rng)
    root = np.linalg.cholesky(np.linalg.inv(modes.precision[0]))
    noise = rng.standard_normal((count, *modes.place[0].shape))
    effects = as_effects(modes.place[0] + 0.7 * np.matvec(root, noise))
    vector[at.mu] = effects.mean(axis=(0, 1))
    vector[at.sigma] = np.minimum(effects.std(axis=(0, 1)), 2 * normal[at.sigma, 1])
    width = np.full(at.size, 1.0)
    width[at.mu] = width[at.sigma] = width[at.slope.T] = 0.7 * vector[at.sigma]
    noise = rng.standard_normal((count, at.size)) * width / np.sqrt(hierarchy.n_people + 4)
    return States(hierarchy.folded(vector + noise), effects)


def gaussian_likelihood(
    hierarchy: Hierarchy, effects: NDArray, guess_share: NDArray | float, trust: float
) -> tuple[NDArray, NDArray]:
    """Each participant's shift and precision, from draws as (draw, participant, effect).

    `trust` is the share of the likelihood's mean curvature that the Gaussian counts on.
    """
    _, slope, hessian = curvature(
        hierarchy, in_cells(hierarchy, effects.astype(float)), guess_share
    )
    precision, own = np.zeros((*effects.shape[1:], hierarchy.n_effects)), hierarchy.cells.T
    precision[:, own[:, :, None], own[:, None, :]] = trust * positive_part(hessian.mean(axis=0))
    return as_effects(slope.mean(axis=0)) + np.matvec(precision, effects.mean(axis=0)), precision


def learn_guide(hierarchy: Hierarchy, states: States, trust: float) -> Guide:
    some = states[np.unique(np.linspace(0, len(states) - 1, MOST_STATES).astype(int))]
    guess_share = hierarchy.unpack(some.population).guess_share
    shift, precision = gaussian_likelihood(hierarchy, some.effects, guess_share, trust)
    size = hierarchy.places.size
    guide = Guide(
        states.population.mean(axis=0), np.eye(size), shift, precision, np.ones_like(shift)
    )

    density = Density(hierarchy, guide)
    points = density.points(states)
    slopes = np.nan_to_num(density(points)[1])
    moves = points - points.mean(axis=0)
    spread, stiffness = (_covariance(a[:, :size]) for a in (moves, slopes - slopes.mean(axis=0)))
    root, inverse_root = _power(stiffness, 0.5), _power(stiffness, -0.5)
    whitening = _power(inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root, 0.5)
    spread, stiffness = (np.square(a[:, size:]).mean(axis=0) for a in (moves, slopes))
    scale = ((spread / stiffness) ** 0.25).reshape(shift.T.shape).T
    return replace(guide, whitening=whitening, scale=scale)


def _covariance(deviations: NDArray) -> NDArray:
    """Drawn toward its diagonal, the more so the more variables there are."""
    count, size = deviations.shape
    products = deviations.T @ deviations
    return (products + 4 * size * np.diag(np.diag(products) / count + 1e-12)) / (count + 4 * size)


def _power(symmetric: NDArray, exponent: float) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * values.clip(1e-300) ** exponent @ vectors.T
