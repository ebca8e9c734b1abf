"""Posterior differences of population means, under one model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.analysis import Cell
from flexfit.analyses.design import Comparison
from flexfit.analyses.summaries import simultaneous_intervals, summarise
from flexfit.inference.posterior import Posterior
from flexfit.inference.quantities import population_moments

LEAST_OVERLAP = 0.25  # of each group's members within the other groups' range of a covariate


def overlap_suffices(covariates: list[NDArray]) -> bool:
    low = np.max([values.min(axis=0) for values in covariates], axis=0)
    high = np.min([values.max(axis=0) for values in covariates], axis=0)
    shares = [((values >= low) & (values <= high)).mean(axis=0) for values in covariates]
    return bool(np.min(shares) >= LEAST_OVERLAP)


class Populations:
    """One model's fits to all groups, with their draws paired up."""

    def __init__(self, fits: dict[str, Posterior], adjust: bool = True) -> None:
        self.fits, self.adjust = fits, adjust
        self.model = next(iter(fits.values())).hierarchy.model
        self.n_draws = min(fit.n_draws for fit in fits.values())
        self._adjusted: dict[tuple[str, ...], dict[str, tuple[NDArray, NDArray]]] = {}

    def covers(self, comparison: Comparison) -> bool:
        """Whether each of its groups did each of its conditions."""
        return all(
            set(comparison.conditions) <= set(self.fits[group].hierarchy.series.conditions)
            for group in comparison.groups
        )

    def is_adjusted(self, comparison: Comparison) -> bool:
        covariates = [self.fits[group].hierarchy.covariates for group in comparison.groups]
        applies = self.adjust and len(covariates) > 1 and covariates[0].size > 0
        return applies and overlap_suffices(covariates)

    def _moments(self, comparison: Comparison) -> dict[str, tuple[NDArray, NDArray]]:
        fits = {group: self.fits[group] for group in comparison.groups}
        if not self.is_adjusted(comparison):
            names = ("population_mean", "population_sd")
            return {
                group: (fit.draws(names[0], self.n_draws), fit.draws(names[1], self.n_draws))
                for group, fit in fits.items()
            }
        if (key := tuple(fits)) not in self._adjusted:
            pooled = np.concatenate([fit.hierarchy.covariates for fit in fits.values()])
            self._adjusted[key] = {
                group: population_moments(self.model, fit.population(self.n_draws), pooled)
                for group, fit in fits.items()
            }
        return self._adjusted[key]

    def difference(self, comparison: Comparison) -> tuple[NDArray, NDArray]:
        """The difference and the pooled population SD, as (draw, quantity)."""
        terms, variances, sizes = [], [], []
        for group, (mean, sd) in self._moments(comparison).items():
            series = self.fits[group].hierarchy.series
            for condition, weight in comparison.conditions.items():
                column = series.conditions.index(condition)
                terms.append(comparison.groups[group] * weight * mean[..., column])
                variances.append(sd[..., column] ** 2)
                sizes.append(len(series.participants))
        return np.sum(terms, axis=0), np.sqrt(np.average(variances, axis=0, weights=sizes))

    def differences(
        self, comparisons: list[Comparison]
    ) -> Iterator[tuple[Comparison, list[str], NDArray, NDArray]]:
        """Each covered comparison with the names of its quantities, and their `difference`.

        A group has one share of guesses, so only the first comparison of the same groups has it.
        """
        seen = []
        for comparison in filter(self.covers, comparisons):
            has_share = comparison.kind in ("groups", "strata") and comparison.groups not in seen
            seen.append(comparison.groups)
            names = list(self.model.quantities if has_share else self.model.personal)
            difference, pooled_sd = self.difference(comparison)
            yield comparison, names, difference[:, : len(names)], pooled_sd[:, : len(names)]


def each_model(fits: dict[Cell, Posterior], adjust: bool = True) -> Iterator[Populations]:
    for model in dict.fromkeys(name for _, name in fits):
        yield Populations({g: fit for (g, name), fit in fits.items() if name == model}, adjust)


def contrast_table(populations: Populations, comparisons: list[Comparison]) -> pd.DataFrame:
    """A row per comparison and quantity.

    `credible` marks differences whose interval excludes zero even when the intervals of all the
    model's rows, nuisance parameters apart, must hold at once.
    """
    model = populations.model
    tables, draws = [], []
    for comparison, names, difference, pooled_sd in populations.differences(comparisons):
        draws.append(difference)
        columns = {
            "contrast": comparison.name,
            "model": model.name,
            "parameter": names,
            "condition": comparison.condition,
            **summarise(difference),
            "p_positive": (difference > 0).mean(axis=0),
            "effect_size": np.median(difference / pooled_sd, axis=0),
            "kind": comparison.kind,
            "adjusted": populations.is_adjusted(comparison) & np.isin(names, list(model.personal)),
            "converged": all(populations.fits[group].converged for group in comparison.groups),
        }
        tables.append(pd.DataFrame(columns))
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True).assign(
        simultaneous_low=np.nan, simultaneous_high=np.nan
    )
    family = table["parameter"].map(lambda name: not model.quantities[name].nuisance).to_numpy()
    if family.any():
        intervals = simultaneous_intervals(np.hstack(draws)[:, family])
        table.loc[family, ["simultaneous_low", "simultaneous_high"]] = np.transpose(intervals)
    excludes_zero = (table["simultaneous_low"] > 0) | (table["simultaneous_high"] < 0)
    return table.assign(credible=excludes_zero & table["converged"])
