"""The posterior in the variables that the sampler moves in. stan/hierarchy.stan explains them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.hierarchy import Hierarchy
from flexfit.models.likelihood import native

VECTOR_WIDTH = 8  # numbers in the widest processors' vectors


@dataclass(frozen=True)
class States:
    """Points of the posterior, along any leading axes."""

    population: NDArray  # (..., variable)
    effects: NDArray  # (..., participant, effect)

    def __getitem__(self, index: int | slice | NDArray) -> States:
        return States(self.population[index], self.effects[index])

    def __len__(self) -> int:
        return len(self.population)

    def thinned(self, most: int) -> States:
        return self[np.unique(np.linspace(0, len(self) - 1, most).astype(int))]

    @classmethod
    def joined(cls, parts: list[States]) -> States:
        return cls(
            np.concatenate([part.population for part in parts]),
            np.concatenate([part.effects for part in parts]),
        )


@dataclass(frozen=True)
class Guide:
    """A change of variables that makes the posterior nearly standard normal."""

    centre: NDArray  # the population is centre + whitening @ its variables
    whitening: NDArray
    # Each participant's likelihood is roughly exp(shift'x − x'precision x / 2).
    shift: NDArray  # (participant, effect)
    precision: NDArray  # (participant, effect, effect)
    scale: NDArray  # (participant, effect): u is this times the sampler's variable
    limit: NDArray  # (participant, effect): on the likelihood's gradient


class Density:
    def __init__(self, hierarchy: Hierarchy, guide: Guide) -> None:
        self.hierarchy, self.guide = hierarchy, guide
        self.size = len(guide.centre) + guide.scale.size
        at, likelihood, people = hierarchy.places, hierarchy.likelihood, hierarchy.n_people
        padding = -people % VECTOR_WIDTH
        own = hierarchy.cells[hierarchy.parameter_of]
        first, last = own[:, 0], own.max(axis=1)
        self._mirror = first + last - np.arange(hierarchy.n_effects)
        partials = np.zeros(hierarchy.n_effects)
        partials[hierarchy.pairs[0]] = at.partial - hierarchy.pairs[1]
        slopes = at.slope[:, 0] if at.slope.size else 0 * at.mu
        sizes = [people, people + padding, hierarchy.n_effects, hierarchy.covariates.shape[1]]
        sizes += [
            len(hierarchy.priors[0]),
            (at.guess_share + 1).sum(),
            hierarchy.fixed_guess_share,
            likelihood.n_lanes,
        ]
        by_person = [hierarchy.covariates, guide.scale, guide.limit, guide.shift, guide.precision]
        self.numbers = np.concatenate(
            [
                likelihood.numbers,
                sizes,
                # Stan counts from 1. The last two are offsets, to which it adds.
                np.c_[first + 1, last + 1, at.mu + 1, at.sigma + 1, slopes, partials].ravel(),
                np.vstack(hierarchy.priors).ravel(),
                guide.centre,
                guide.whitening.ravel("F"),
                np.pad(
                    np.hstack([a.reshape(people, -1) for a in by_person]), ((0, padding), (0, 0))
                ).ravel("F"),
                [len(likelihood.numbers)],
            ]
        )
        self._call = native(likelihood.library, "hierarchy")

    def __call__(self, points: NDArray) -> tuple[NDArray, NDArray]:
        """The log density at each point, up to a constant, and its gradient."""
        found = np.array([self._call(x, self.numbers, True, self.size + 1) for x in points])
        return found[:, 0], found[:, 1:]

    def states(self, points: NDArray) -> States:
        guide = self.guide
        effects = np.array(
            [self._call(x, self.numbers, False, guide.scale.size + 1) for x in points]
        )
        population = guide.centre + points[:, : len(guide.centre)] @ guide.whitening.T
        by_effect = effects[:, :-1].reshape(len(points), *guide.scale.T.shape)
        return States(self.hierarchy.folded(population), by_effect.mT)

    def points(self, states: States) -> NDArray:
        """The way back from `states`."""
        guide, population = self.guide, self.hierarchy.unpack(states.population)
        a = population.factor[:, None, :, self._mirror]
        z = (states.effects - population.means(self.hierarchy.covariates)) @ np.linalg.inv(
            a[:, 0]
        ).mT
        # With z's posterior precision LL', u = L'z − w = L⁻¹ (z − A'(h − Jx)).
        pull = np.vecmat(guide.shift - np.matvec(guide.precision, states.effects), a)
        lower = np.linalg.cholesky(np.eye(z.shape[-1]) + a.mT @ guide.precision @ a)
        u = np.linalg.solve(lower, (z - pull)[..., None])[..., 0]
        whitened = np.linalg.solve(guide.whitening, (states.population - guide.centre).T).T
        return np.hstack([whitened, (u / guide.scale).mT.reshape(len(u), -1)])
