"""Covariates' slopes in each group, and how they differ between conditions."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.design import Comparison
from flexfit.analyses.parameters.contrasts import Estimand
from flexfit.analyses.summaries import summarise
from flexfit.data.covariates import is_categorical, standardise
from flexfit.inference.hierarchy import varies_by
from flexfit.inference.posterior import Posterior
from flexfit.inference.quantities import parameter_means


@dataclass(frozen=True)
class Step:
    """Everyone's covariates before and after one of them rises by a unit."""

    covariate: str
    categorical: bool
    before: pd.DataFrame

    @property
    def after(self) -> pd.DataFrame:
        return self.before.assign(**{self.covariate: self.before[self.covariate] + 1})

    def is_seen_in(self, own: pd.DataFrame) -> bool:
        """Whether people with these covariates tell anything about the slope."""
        if not self.categorical:
            return own[self.covariate].nunique() > 1
        return all(
            np.isclose(own, end.loc[own.index]).all(axis=1).any()
            for end in (self.before, self.after)
        )


def steps(analysis: Analysis) -> Iterator[Step]:
    """An amount steps across each person's own value, and a category from the reference."""
    values = analysis.covariates
    for covariate in analysis.adjusted_for:
        terms = standardise(analysis.cohort, [covariate])
        categorical = is_categorical(analysis.cohort, covariate)
        start = terms.min() if categorical else terms - 0.5
        for term in terms.columns:
            yield Step(term, categorical, values.assign(**dict(start.items())))


def slopes(analysis: Analysis, group: str, fit: Posterior) -> Iterator[Estimand]:
    """On the probit scale: each level's as the kind `slope`, and their differences as `slopes`."""
    hierarchy, people = fit.hierarchy, fit.hierarchy.series.participants
    model, population = hierarchy.model, fit.population()
    where = f" in {group}" if len(analysis.sizes) > 1 else ""
    for column, step in enumerate(steps(analysis)):
        if not step.is_seen_in(analysis.covariates.loc[people]):
            continue
        before, after = (
            parameter_means(hierarchy, population, end.loc[people].to_numpy())
            for end in (step.before, step.after)
        )
        for name, cells in zip(model.free, hierarchy.cells, strict=True):
            effect = dict(zip(hierarchy.levels(name), cells, strict=True))
            plain = [
                Comparison(step.covariate + where, "slope", level, {group: 1}, {level: 1})
                for level in effect
            ]
            crossed = [
                replace(c, name=f"{step.covariate} × ({c.condition}){where}", kind="slopes")
                for c in analysis.comparisons_by(varies_by(model, name))
                if c.groups == {group: 1} and c.conditions.keys() <= effect.keys()
            ]
            for comparison in plain + crossed:
                own = [effect[level] for level in comparison.conditions]
                weights = list(comparison.conditions.values())
                natural = summarise((after[:, own] - before[:, own]) @ weights)
                details: dict[str, object] = {
                    "adjusted": True,  # for any other covariates
                    "group": group,
                    "covariate": step.covariate,
                    "categorical": step.categorical,
                    **{f"natural_{key}": value for key, value in natural.items()},
                }
                draws = population.slope[:, own, column] @ weights
                spread = np.sqrt(np.square(population.sigma[:, own]).mean(axis=1))
                yield Estimand(comparison, [fit], name, draws, spread, details)
