"""Which effects a fit has, and where each sits in a vector. Nothing else knows that.

An effect is one free parameter at one of its levels, on the probit scale. A level is a condition,
or all the conditions that the parameter's `by` does not tell apart. Effects are ordered by
parameter and then level. The population's vector holds mu, sigma, the covariates' slopes, the
inverse tanh of partial correlations, and the logit of the share of guesses.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, log_expit, logit, ndtr

from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError, suggest
from flexfit.models import graph
from flexfit.models.cards import Model
from flexfit.models.likelihood import Likelihood

LKJ_SHAPE = 1.0  # uniform over correlation matrices


@dataclass(frozen=True)
class Population:
    """Any leading axes are draws."""

    mu: NDArray  # (..., effect)
    slope: NDArray  # (..., effect, covariate)
    factor: NDArray  # (..., effect, effect): the covariance is factor @ factor.T
    guess_share: NDArray  # (...): 0 without the `guessing` part

    def __getitem__(self, draws: int | slice | list[int] | NDArray) -> Population:
        return Population(
            self.mu[draws], self.slope[draws], self.factor[draws], self.guess_share[draws]
        )

    def means(self, covariates: NDArray) -> NDArray:
        """The expected effects of people with these covariates, as (..., person, effect)."""
        return self.mu[..., None, :] + covariates @ self.slope.mT

    @cached_property
    def sigma(self) -> NDArray:
        return np.linalg.norm(self.factor, axis=-1)

    @cached_property
    def covariance(self) -> NDArray:
        return self.factor @ self.factor.mT

    @cached_property
    def precision(self) -> NDArray:
        inverse = np.linalg.inv(self.factor)
        return inverse.mT @ inverse

    @cached_property
    def log_determinant(self) -> NDArray:
        """Of the factor, which is half that of the covariance."""
        return np.log(np.abs(np.diagonal(self.factor, axis1=-2, axis2=-1))).sum(axis=-1)


class Places(NamedTuple):
    """Indices into the population's vector."""

    mu: NDArray  # (effect,)
    sigma: NDArray  # (effect,)
    slope: NDArray  # (effect, covariate)
    partial: NDArray  # one for each of `Hierarchy.pairs`
    guess_share: NDArray  # one, or none
    size: int


@dataclass(frozen=True)
class Hierarchy:
    """One group's data under one model."""

    model: Model
    series: Trials
    covariates: NDArray  # (participant, covariate), standardised
    covariate_names: tuple[str, ...] = ()

    @property
    def n_people(self) -> int:
        return len(self.series.participants)

    @property
    def n_conditions(self) -> int:
        return len(self.series.conditions)

    @property
    def n_effects(self) -> int:
        return len(self.parameter_of)

    @property
    def fixed_guess_share(self) -> float:
        return (self.model.guess_share and self.model.guess_share.fixed) or 0.0

    def levels(self, quantity: str) -> list[str]:
        """Its level in each condition. That is "" where all conditions share one."""
        return levels(self.model, self.series, quantity)

    @cached_property
    def effect_labels(self) -> list[tuple[str, str]]:
        """Each effect's parameter and level."""
        return [(name, at) for name in self.model.free for at in dict.fromkeys(self.levels(name))]

    @cached_property
    def cells(self) -> NDArray:
        """The effect of each free parameter (rows) in each condition (columns)."""
        return effect_cells(self.model, self.series)

    @cached_property
    def parameter_of(self) -> NDArray:
        """Each effect's free parameter."""
        return np.unique(self.cells, return_index=True)[1] // self.n_conditions

    @cached_property
    def condition_of(self) -> NDArray:
        """The first condition that each effect serves."""
        return np.unique(self.cells, return_index=True)[1] % self.n_conditions

    @cached_property
    def level_of(self) -> NDArray:
        """Each effect's place among its parameter's."""
        return np.arange(self.n_effects) - self.cells[self.parameter_of, 0]

    @property
    def separable(self) -> bool:
        """Whether each condition's likelihood has effects of its own, and reads no others."""
        return self.series.block is None and self.n_effects == self.cells.size

    @cached_property
    def pairs(self) -> tuple[NDArray, NDArray]:
        """The later and the earlier effect of each correlated pair: one parameter's levels."""
        later, earlier = np.nonzero(np.tril(np.equal.outer(*[self.parameter_of] * 2), -1))
        return later, earlier

    @cached_property
    def places(self) -> Places:
        n_slopes = self.n_effects * self.covariates.shape[1]
        guesses = "guess_share" in self.model.quantities
        ends = np.cumsum([self.n_effects, self.n_effects, n_slopes, len(self.pairs[0]), guesses])
        mu, sigma, slope, partial, guess = np.split(np.arange(ends[-1]), ends[:-1])
        return Places(mu, sigma, slope.reshape(self.n_effects, -1), partial, guess, int(ends[-1]))

    @cached_property
    def priors(self) -> tuple[NDArray, NDArray]:
        """Rows of (location, scale) for the vector's normal priors, which come first, and rows of
        shapes for its beta priors. Those on the partial correlations make up an LKJ prior."""
        at, free = self.places, list(self.model.free.values())
        table = np.zeros((at.size, 2))
        for effect, parameter in enumerate(free[index] for index in self.parameter_of):
            table[at.mu[effect]] = parameter.mu_location, parameter.mu_scale
            table[at.sigma[effect]] = 0, parameter.sigma_scale
            table[at.slope[effect]] = 0, parameter.slope_scale
        later_levels = np.bincount(self.parameter_of)[self.parameter_of] - 1 - self.level_of
        table[at.partial] = LKJ_SHAPE + (later_levels[self.pairs[1], None] - 1) / 2
        if share := self.model.guess_share:
            table[at.guess_share] = share.prior
        normal, beta = np.split(table, [at.size - len(at.partial) - len(at.guess_share)])
        return normal, beta

    def draw_prior(self, count: int, rng: np.random.Generator) -> Population:
        normal, beta = self.priors
        vector = np.hstack(
            [
                rng.normal(normal[:, 0], normal[:, 1], (count, len(normal))),
                logit(rng.beta(beta[:, 0], beta[:, 1], (count, len(beta)))),
            ]
        )
        vector[:, self.places.partial] /= 2
        return self.unpack(vector)

    def unpack(self, vector: NDArray) -> Population:
        at, size, draws = self.places, self.n_effects, vector.shape[:-1]
        factor = np.zeros((*draws, size, size))
        factor[..., range(size), range(size)] = vector[..., at.sigma]
        for later, earlier, place in zip(*self.pairs, at.partial, strict=True):
            factor[..., later, earlier] = factor[..., later, later] * np.tanh(vector[..., place])
            factor[..., later, later] /= np.cosh(vector[..., place])
        share = np.asarray(self.fixed_guess_share + expit(vector[..., at.guess_share]).sum(axis=-1))
        return Population(vector[..., at.mu], vector[..., at.slope], factor, share)

    def pack(self, population: Population) -> NDArray:
        """The way back from `unpack`, for draws along one axis."""
        at, factor = self.places, population.factor
        factor = factor * np.sign(np.diagonal(factor, axis1=1, axis2=2))[:, None]
        vector = np.empty((len(factor), at.size))
        vector[:, at.mu], vector[:, at.sigma] = population.mu, population.sigma
        vector[:, at.slope] = population.slope
        vector[:, at.guess_share] = logit(population.guess_share)[:, None]
        for later, earlier, place in zip(*self.pairs, at.partial, strict=True):
            rest = np.linalg.norm(factor[:, later, earlier + 1 :], axis=1)
            vector[:, place] = np.arcsinh(factor[:, later, earlier] / rest)
        return vector

    def log_prior(self, vector: NDArray) -> NDArray:
        """Up to a constant."""
        (normal, beta), logits = self.priors, vector.copy()
        logits[..., self.places.partial] *= 2
        first, logits = np.split(logits, [len(normal)], axis=-1)
        squares = np.square((first - normal[:, 0]) / normal[:, 1]).sum(axis=-1)
        return log_expit(logits) @ beta[:, 0] + log_expit(-logits) @ beta[:, 1] - squares / 2

    def folded(self, vector: NDArray) -> NDArray:
        """The same population with every sigma positive. The sampler lets it take either sign."""
        sign, vector = np.where(vector[..., self.places.sigma] < 0, -1, 1), vector.copy()
        vector[..., self.places.sigma] *= sign
        vector[..., self.places.partial] *= sign[..., self.pairs[0]] * sign[..., self.pairs[1]]
        return vector

    @cached_property
    def likelihood(self) -> Likelihood:
        # A fixed parameter may point at any effect, since its range has no width.
        row = np.cumsum([p.fixed is None for p in self.model.parameters.values()]).clip(1) - 1
        return Likelihood(self.model, self.series, self.cells[row])

    def by_person(self, by_series: NDArray) -> NDArray:
        """Sums over each participant's series, along the last axis."""
        firsts = np.searchsorted(self.series.participant, range(self.n_people))
        return np.add.reduceat(by_series, firsts, axis=-1)

    def log_likelihood(self, effects: NDArray, guess_share: NDArray | float = 0) -> NDArray:
        """As (participant, draw), for effects as (participant, draw, effect)."""
        return self.by_person(self.likelihood(effects.transpose(1, 2, 0), guess_share)).T

    @cached_property
    def as_guess(self) -> NDArray:
        """Each series' log-likelihood if it is a guess."""
        answered = np.add.reduceat(self.series.choice > 0, self.series.offset, dtype=int)
        return -answered * np.log(self.model.options)

    def guess_chances(self, effects: NDArray, guess_share: NDArray) -> NDArray:
        """That each series is a guess, as (series, draw)."""
        lead = self.as_guess - self.likelihood(effects.transpose(1, 2, 0))
        return expit(lead.T + logit(guess_share))

    def of_participants(self, chosen: NDArray) -> Hierarchy:
        series = self.series.of_participants(chosen)
        return replace(self, series=series, covariates=self.covariates[chosen])


def varies_by(model: Model, quantity: str) -> list[str] | None:
    """The condition columns by which any of its parameters varies, or None for all."""
    sources = {node.name for node in graph.in_order([model.formula(quantity)])}
    designs = [parameter.by for name, parameter in model.free.items() if name in sources]
    return None if None in designs else [factor for by in designs for factor in by or ()]


def check_designs(model: Model, factors: Collection[str]) -> None:
    """Refuses a `by` that names anything but these condition columns."""
    for name, parameter in model.parameters.items():
        for factor in (factor for factor in parameter.by or () if factor not in factors):
            advice = suggest(factor, factors) if factors else "These data have no conditions."
            raise FlexfitError(
                f"models: {model.name}: {name} varies by {factor!r}, which is not a condition "
                f"column. {advice} Name a column that changes within a person in "
                "data.columns.condition, and one that differs between people in groups.by."
            )


def levels(model: Model, series: Trials, quantity: str) -> list[str]:
    if (by := varies_by(model, quantity)) is None:
        return series.conditions
    own = [values for factor, values in series.factors.items() if factor in by]
    return ["/".join(values[i] for values in own) for i in range(len(series.conditions))]


def effect_cells(model: Model, series: Trials) -> NDArray:
    check_designs(model, series.factors)
    effects: dict[tuple[str, str], int] = {}
    return np.array(
        [
            [effects.setdefault((name, at), len(effects)) for at in levels(model, series, name)]
            for name in model.free
        ]
    )


def natural(model: Model, probits: NDArray) -> NDArray:
    """All of the model's parameters, from the free ones on the probit scale (the last axis)."""
    values = np.empty((*probits.shape[:-1], len(model.parameters)), dtype=probits.dtype)
    free = iter(np.moveaxis(probits, -1, 0))
    for column, parameter in enumerate(model.parameters.values()):
        low, high = parameter.range
        fixed = parameter.fixed
        values[..., column] = low + (high - low) * ndtr(next(free)) if fixed is None else fixed
    return values


def series_values(
    model: Model, series: Trials, effects: NDArray, guesses: NDArray | None = None
) -> NDArray:
    """Parameter sets for each series, from effects as (participant, draw, effect).

    Where conditions change within a series, a further first axis has the sets in each condition.
    `guesses` says whether each series is one, as (series, draw).
    """
    carried = series.block is not None
    condition = np.arange(len(series.conditions))[:, None] if carried else series.condition
    own = effect_cells(model, series).T[condition]
    values = natural(model, effects[series.participant[:, None], :, own].swapaxes(-1, -2))
    if guesses is None:
        return values
    return np.concatenate([values, np.broadcast_to(guesses, values.shape[:-1])[..., None]], axis=-1)
