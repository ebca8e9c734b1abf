"""How each participant's likelihood bends. Effects are (draw, participant, effect)."""

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.hierarchy import Hierarchy

STEP = 1e-5  # of the differences that give a Hessian


def curvature(
    hierarchy: Hierarchy, effects: NDArray, guess_share: NDArray | float
) -> tuple[NDArray, NDArray, NDArray]:
    """Each participant's log-likelihood, its gradient, and minus its Hessian.

    Where conditions' likelihoods are independent, a parameter is moved in all of them at once.
    """
    own = hierarchy.parameter_of if hierarchy.separable else np.arange(hierarchy.n_effects)
    moved = own == np.arange(-1, own.max() + 1)[:, None, None, None]
    nearby = effects + STEP * moved
    shares = np.broadcast_to(guess_share, nearby.shape[:2]).ravel()
    height, slope = hierarchy.likelihood.with_gradient(np.concatenate(nearby).mT, shares)
    slope = np.nan_to_num(slope.mT.reshape(nearby.shape), posinf=0, neginf=0)
    hessian = np.moveaxis(slope[0] - slope[1:], 0, -1)[..., own] / (2 * STEP)
    if hierarchy.separable:
        hessian *= np.equal.outer(hierarchy.condition_of, hierarchy.condition_of)
    return hierarchy.by_person(height[: len(effects)]), slope[0], hessian + hessian.mT


def implied_likelihood(
    effects: NDArray, means: NDArray, covariance: NDArray, trust: float
) -> tuple[NDArray, NDArray]:
    """The shift and precision of exp(shift'x − x'precision x / 2), which would turn the population
    into each participant's posterior if both were normal. All arrays begin with the draws.

    `trust` is the share of the precision that the data add, on which the result counts.
    """

    def spread(draws: NDArray) -> NDArray:
        centred = np.moveaxis(draws - draws.mean(axis=0, dtype=float), 0, -1)
        return centred @ centred.mT / (len(draws) - 1)

    prior = np.linalg.inv(covariance.mean(axis=0) + spread(means))
    precision = trust * positive_part(np.linalg.pinv(spread(effects), hermitian=True) - prior)
    centre = effects.mean(axis=0, dtype=float)
    return np.matvec(precision + prior, centre) - np.matvec(prior, means.mean(axis=0)), precision


def positive_part(symmetric: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * values.clip(0)[..., None, :]) @ vectors.mT
