"""Learns the sampler's change of variables: first from the modes, then from the chains' draws."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from flexfit.inference.curvature import curvature, implied_likelihood, positive_part
from flexfit.inference.density import Density, Guide, States
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.modes import find_modes, scattered

HESSIANS, GRADIENTS = 64, 400  # the most draws at which each is taken
TRUST = 0.9  # a skewed likelihood is flatter in its tail than its mean curvature says
WALL = 10  # per posterior SD: a pull that is never limited, since a steep wall needs it
SPIKE = 300  # times a participant's median curvature
NUDGE, ROUGH = 0.01, 1  # on the probit scale; in the log-likelihood


def first_guess(hierarchy: Hierarchy, count: int, rng: np.random.Generator) -> States:
    """Rough draws: participants around their highest modes, and the population around them."""
    at, (normal, beta) = hierarchy.places, hierarchy.priors
    vector = np.r_[normal[:, 0], logit(beta[:, 0] / beta.sum(axis=1))]
    vector[at.sigma] = np.hypot(normal[at.mu, 1], normal[at.sigma, 1]) * 0.7
    population = hierarchy.unpack(vector)
    modes = find_modes(hierarchy, population, scattered(hierarchy, population, 4, rng))
    root = np.linalg.cholesky(np.linalg.inv(modes.precision[0]))
    noise = rng.standard_normal((count, *modes.place[0].shape))
    effects = modes.place[0] + 0.7 * np.matvec(root, noise)
    vector[at.mu] = effects.mean(axis=(0, 1))
    vector[at.sigma] = np.minimum(effects.std(axis=(0, 1)), 2 * normal[at.sigma, 1])
    width = np.full(at.size, 1.0)
    width[at.mu] = width[at.sigma] = width[at.slope.T] = 0.7 * vector[at.sigma]
    noise = rng.standard_normal((count, at.size)) * width / np.sqrt(hierarchy.n_people + 4)
    return States(hierarchy.folded(vector + noise), effects)


def gaussian_likelihood(
    hierarchy: Hierarchy, effects: NDArray, guess_share: NDArray | float
) -> tuple[NDArray, NDArray]:
    """Each participant's shift and precision, from draws as (draw, participant, effect)."""
    _, slope, hessian = curvature(hierarchy, effects.astype(float), guess_share)
    # A rough likelihood has spikes, one of which would otherwise make the whole mean.
    size = np.abs(hessian).max(axis=(-1, -2))
    smooth = (size <= SPIKE * np.median(size, axis=0))[..., None]
    precision = TRUST * positive_part(hessian.mean(axis=0, where=smooth[..., None]))
    return slope.mean(axis=0, where=smooth) + np.matvec(precision, effects.mean(axis=0)), precision


def learn_guide(hierarchy: Hierarchy, states: States, rough: bool = False) -> Guide:
    """A `rough` likelihood's pull on the sampler is limited, to a few times its usual size."""
    some = states.thinned(HESSIANS)
    guess_share = hierarchy.unpack(some.population).guess_share
    if rough:  # its curvature says nothing of its width
        population = hierarchy.unpack(states.population)
        means = population.means(hierarchy.covariates)
        shift, precision = implied_likelihood(states.effects, means, population.covariance, TRUST)
        pull = np.abs(hierarchy.likelihood.with_gradient(some.effects.mT, guess_share)[1].mT)
        limit = np.maximum(3 * np.nanquantile(pull, 0.9, axis=0), WALL / states.effects.std(axis=0))
    else:
        shift, precision = gaussian_likelihood(hierarchy, some.effects, guess_share)
        limit = np.full(shift.shape, np.finfo(float).max)
    size = hierarchy.places.size
    centre = states.population.mean(axis=0)
    guide = Guide(centre, np.eye(size), shift, precision, np.ones_like(shift), limit)

    density = Density(hierarchy, guide)
    points = density.points(states.thinned(GRADIENTS))
    slopes = np.nan_to_num(density(points)[1])
    moves = points - points.mean(axis=0)
    spread, stiffness = (_covariance(a[:, :size]) for a in (moves, slopes - slopes.mean(axis=0)))
    root, inverse_root = _power(stiffness, 0.5), _power(stiffness, -0.5)
    whitening = _power(inverse_root @ _power(root @ spread @ root, 0.5) @ inverse_root, 0.5)
    # Each direction is now as stiff as it is wide. A wide one is slow, so it gets as near to its
    # own spread as the step allows. Steps shorten with the fourth root of the dimension.
    width, axes = np.linalg.eigh(whitening @ stiffness @ whitening)
    boost = np.minimum(0.5 * np.sqrt(density.size) / width, width).clip(1)
    whitening = whitening @ axes * np.sqrt(boost) @ axes.T
    spread, stiffness = (np.square(a[:, size:]).mean(axis=0) for a in (moves, slopes))
    scale = ((spread / stiffness) ** 0.25).reshape(shift.T.shape).T
    return replace(guide, whitening=whitening, scale=scale)


def is_rough(hierarchy: Hierarchy, states: States) -> bool:
    """Whether, at the draws or just beyond, the gradient fails to predict the likelihood a tiny
    step away. It does at a cliff in an HGF's likelihood, and not on a wall that is merely steep."""
    some = states.thinned(2 * GRADIENTS)
    stretch = np.resize([0, 0.6], len(some))[:, None, None]
    here = some.effects + stretch * (some.effects - some.effects.mean(axis=0))
    guess_share = hierarchy.unpack(some.population).guess_share
    (low, first), (high, second) = (
        hierarchy.likelihood.with_gradient(x.mT, guess_share) for x in (here, here + NUDGE)
    )
    error = hierarchy.by_person(high - low) - NUDGE * (first + second).sum(axis=1) / 2
    return not (np.abs(error) < ROUGH).all()


def _covariance(deviations: NDArray) -> NDArray:
    """Drawn toward its diagonal, the more so the more variables there are."""
    count, size = deviations.shape
    products = deviations.T @ deviations
    return (products + 4 * size * np.diag(np.diag(products) / count + 1e-12)) / (count + 4 * size)


def _power(symmetric: NDArray, exponent: float) -> NDArray:
    values, vectors = np.linalg.eigh(symmetric)
    return vectors * values.clip(1e-300) ** exponent @ vectors.T
