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


def positive_part(symmetric: NDArray) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return (vectors * values.clip(0)[..., None, :]) @ vectors.mT
