"""Posterior differences of population means, and which of them hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.claims import RISK
from flexfit.analyses.design import Comparison, Design
from flexfit.analyses.summaries import simultaneous_intervals, summarise
from flexfit.inference.hierarchy import varies_by
from flexfit.inference.posterior import Posterior, thinning
from flexfit.inference.quantities import population_moments
from flexfit.models.cards import Model

LEAST_OVERLAP = 0.25  # of each group's members within the other groups' range of a covariate

type Headline = Callable[[Iterable[str]], str]  # the model under which to speak of these groups


@dataclass(frozen=True)
class Estimand:
    """Something that a report could claim is not zero."""

    comparison: Comparison
    fits: list[Posterior]  # of one model, to the comparison's groups
    parameter: str
    draws: NDArray
    spread: NDArray  # draws of the population SD, which is the unit of the effect size
    details: dict[str, object] = field(default_factory=dict)

    @property
    def model(self) -> Model:
        return self.fits[0].hierarchy.model

    @property
    def labels(self) -> dict[str, str]:
        return {
            "contrast": self.comparison.name,
            "model": self.model.name,
            "parameter": self.parameter,
            "condition": self.comparison.condition,
        }

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits)


def overlap_suffices(covariates: list[NDArray]) -> bool:
    low = np.max([values.min(axis=0) for values in covariates], axis=0)
    high = np.min([values.max(axis=0) for values in covariates], axis=0)
    shares = [((values >= low) & (values <= high)).mean(axis=0) for values in covariates]
    return bool(np.min(shares) >= LEAST_OVERLAP)


def differences(
    fits: dict[str, Posterior], design: Design, adjust: bool = True
) -> Iterator[Estimand]:
    """Under one model's fits to all groups. Each quantity has the comparisons of its own design.

    A comparison is passed over unless each of its groups did each of its conditions.
    """
    model = next(iter(fits.values())).hierarchy.model
    count = min(fit.n_draws for fit in fits.values())

    @cache
    def moments(*groups: str) -> tuple[bool, list[tuple[NDArray, NDArray]]]:
        """Whether they are adjusted, and each group's means and SDs."""
        own = [fits[group] for group in groups]
        covariates = [fit.hierarchy.covariates for fit in own]
        if adjust and len(own) > 1 and covariates[0].size and overlap_suffices(covariates):
            pooled = np.concatenate(covariates)
            return True, [population_moments(f.hierarchy, f.population(count), pooled) for f in own]
        return False, [
            (fit.draws("population_mean", count), fit.draws("population_sd", count)) for fit in own
        ]

    for row, name in enumerate(model.quantities):
        levels = {group: fit.hierarchy.levels(name) for group, fit in fits.items()}
        for comparison in design(varies_by(model, name)):
            groups, conditions = comparison.groups, comparison.conditions
            if not all(conditions.keys() <= set(levels[group]) for group in groups):
                continue
            adjusted, found = moments(*groups)
            terms, variances = [], []
            for (group, sign), (mean, sd) in zip(groups.items(), found, strict=True):
                columns = [levels[group].index(level) for level in conditions]
                terms.append(sign * mean[:, row, columns] @ list(conditions.values()))
                variances.append(np.square(sd[:, row, columns]).mean(axis=1))
            own = [fits[group] for group in groups]
            pooled = np.average(variances, axis=0, weights=[fit.hierarchy.n_people for fit in own])
            details: dict[str, object] = {"adjusted": adjusted and name in model.personal}
            yield Estimand(comparison, own, name, np.array(terms).sum(0), np.sqrt(pooled), details)


def verdicts(estimands: list[Estimand], headline: Headline | None = None) -> pd.DataFrame:
    """A row for each. By default every row is headlined.

    `credible` marks those whose interval excludes zero even when a whole family's intervals must
    hold at once. The headlined rows are one family, and any other row is judged among all of its
    model's. Nuisance parameters belong to none.
    """
    if not estimands:
        return pd.DataFrame()
    table = pd.DataFrame(
        each.labels
        | summarise(each.draws)
        | {
            "p_positive": np.mean(each.draws > 0),
            "effect_size": np.median(each.draws / each.spread),
            "kind": each.comparison.kind,
            **each.details,
            "converged": each.converged,
            "headlined": not headline or headline(each.comparison.groups) == each.model.name,
        }
        for each in estimands
    )
    matters = [not each.model.quantities[each.parameter].nuisance for each in estimands]
    families = [table["model"] == model for model in table["model"][~table["headlined"]].unique()]
    low, high = np.full((2, len(table)), np.nan)
    for family in [*families, table["headlined"]]:
        if len(rows := np.flatnonzero(family & np.array(matters))):
            draws = [estimands[row].draws for row in rows]
            count = min(map(len, draws))
            paired = np.transpose([own[thinning(len(own), count)] for own in draws])
            low[rows], high[rows] = simultaneous_intervals(paired, 1 - RISK["parameters"])
    credible = ((low > 0) | (high < 0)) & table["converged"]
    table = table.assign(simultaneous_low=low, simultaneous_high=high, credible=credible)
    together = table.groupby(["model", "contrast", "condition"], sort=False).ngroup()
    return table.iloc[np.argsort(together, kind="stable")]
