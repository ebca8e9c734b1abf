"""The hierarchy's layout and densities outside Stan, for the pilot and the score.

An effect is one free parameter in one condition, on the probit scale, ordered by parameter and
then condition. The population vector is laid out as in stan/fit/population.stan.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from flexfit.models.cards import Model
from flexfit.models.play import log_likelihood
from flexfit.models.series import Series

LKJ_SHAPE = 1.0  # uniform over correlation matrices


@dataclass(frozen=True)
class Population:
    """Any leading axes are draws."""

    mu: NDArray  # (..., effect)
    slope: NDArray  # (..., effect, covariate)
    factor: NDArray  # (..., effect, effect): the covariance is factor @ factor.T

    def means(self, covariates: NDArray) -> NDArray:
        """The expected effects of people with these covariates, as (..., person, effect)."""
        return self.mu[..., None, :] + covariates @ self.slope.swapaxes(-1, -2)

    @cached_property
    def covariance(self) -> NDArray:
        return self.factor @ self.factor.swapaxes(-1, -2)

    @cached_property
    def precision(self) -> NDArray:
        inverse = np.linalg.inv(self.factor)
        return inverse.swapaxes(-1, -2) @ inverse

    @cached_property
    def log_determinant(self) -> NDArray:
        """Of the factor, which is half that of the covariance."""
        return np.log(np.abs(np.diagonal(self.factor, axis1=-2, axis2=-1))).sum(axis=-1)


@dataclass(frozen=True)
class Hierarchy:
    """One group's data under one model."""

    model: Model
    series: Series
    covariates: NDArray  # (participant, covariate), standardised
    covariate_names: tuple[str, ...] = ()

    @property
    def n_conditions(self) -> int:
        return len(self.series.conditions)

    @property
    def n_effects(self) -> int:
        return len(self.model.free) * self.n_conditions

    @property
    def sigma_slice(self) -> slice:
        return slice(self.n_effects, 2 * self.n_effects)

    @cached_property
    def normal_priors(self) -> tuple[NDArray, NDArray]:
        """Locations and scales for mu, sigma and the slopes."""
        free = self.model.free.values()
        scale = np.concatenate(
            [
                np.repeat([p.mu_scale for p in free], self.n_conditions),
                np.repeat([p.sigma_scale for p in free], self.n_conditions),
                np.repeat([p.slope_scale for p in free], self.covariates.shape[1]),
            ]
        )
        location = np.zeros(len(scale))
        location[: self.n_effects] = np.repeat([p.mu_location for p in free], self.n_conditions)
        return location, scale

    @cached_property
    def partial_shapes(self) -> NDArray:
        """Beta shapes that give each parameter's correlation matrix an LKJ prior."""
        _, column = np.tril_indices(self.n_conditions, -1)
        return np.tile(LKJ_SHAPE + (self.n_conditions - 2 - column) / 2, len(self.model.free))

    def log_prior(self, vector: NDArray) -> NDArray:
        location, scale = self.normal_priors
        normal, partial = np.split(vector, [len(scale)], axis=-1)
        squares = np.square((normal - location) / scale).sum(axis=-1)
        return -0.5 * squares - 2 * np.log(np.cosh(partial)) @ self.partial_shapes

    def unpack(self, vector: NDArray) -> Population:
        size, draws = self.n_effects, vector.shape[:-1]
        n_normal = len(self.normal_priors[1])
        slope = vector[..., 2 * size : n_normal].reshape(*draws, len(self.model.free), -1)
        partials = iter(np.moveaxis(vector[..., n_normal:], -1, 0))
        factor = np.zeros((*draws, size, size))
        for effect in range(size):
            unexplained = vector[..., size + effect]
            for earlier in range(effect - effect % self.n_conditions, effect):
                partial = next(partials)
                factor[..., effect, earlier] = unexplained * np.tanh(partial)
                unexplained = unexplained / np.cosh(partial)
            factor[..., effect, effect] = unexplained
        return Population(vector[..., :size], slope.repeat(self.n_conditions, axis=-2), factor)

    def condition_log_likelihood(self, effects: NDArray) -> NDArray:
        """As (participant, condition, draw), for effects as (participant, draw, effect)."""
        series = self.series
        by_series = log_likelihood(self.model, series, series_values(self.model, series, effects))
        total = np.zeros((len(effects), self.n_conditions, effects.shape[1]))
        np.add.at(total, (series.participant, series.condition), by_series)
        return np.nan_to_num(total, nan=-1e30, neginf=-1e30)

    def log_likelihood(self, effects: NDArray) -> NDArray:
        return self.condition_log_likelihood(effects).sum(axis=1)

    def of_participants(self, chosen: NDArray) -> Hierarchy:
        series = self.series.of_participants(chosen)
        return replace(self, series=series, covariates=self.covariates[chosen])


def natural(model: Model, probits: NDArray) -> NDArray:
    """All of the model's parameters, from the free ones on the probit scale (the last axis)."""
    values = np.empty((*probits.shape[:-1], len(model.parameters)), dtype=probits.dtype)
    free = iter(np.moveaxis(probits, -1, 0))
    for column, parameter in enumerate(model.parameters.values()):
        low, high = parameter.range
        fixed = parameter.fixed
        values[..., column] = low + (high - low) * ndtr(next(free)) if fixed is None else fixed
    return values


def series_values(model: Model, series: Series, effects: NDArray) -> NDArray:
    """Parameter sets for each series, from effects as (participant, draw, effect)."""
    by_condition = effects.reshape(*effects.shape[:2], len(model.free), len(series.conditions))
    probits = by_condition[series.participant, :, :, series.condition]
    # Single precision halves the text that Stan has to read.
    return natural(model, probits).astype(np.float32)
