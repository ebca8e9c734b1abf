"""The cohort's groups and measures, in the shape that the tests need."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from flexfit.config.data import Groups
from flexfit.data.cohort import Cohort
from flexfit.data.levels import ordered
from flexfit.tasks import MEASURES


class Split(NamedTuple):
    """The people at each level of a factor, within one stratum or overall."""

    factor: str
    within: str
    people: dict[str, pd.Index]


def group_factors(cohort: Cohort, groups: Groups | None) -> list[pd.Series]:
    """Each grouping column, with contrasted levels first so that differences keep their sign."""
    if groups is None:
        return []
    return [ordered(cohort.labels(by), groups.first_levels(by)) for by in groups.by]


def group_comparisons(cohort: Cohort, groups: Groups | None) -> Iterator[Split]:
    """Each contrasted factor (or every one, if none is), overall and within each stratum."""
    contrast = groups.contrast if groups else {}
    factors = group_factors(cohort, groups)
    for factor in factors:
        name = str(factor.name)
        if contrast and name not in contrast:
            continue
        levels = contrast.get(name, factor.cat.categories)
        strata = [("overall", factor)]
        if others := [other for other in factors if other is not factor]:
            split = [("/".join(k), part) for k, part in factor.groupby(others, observed=True)]
            strata += split if len(split) > 1 else []
        for within, part in strata:
            people = {level: part.index[part == level] for level in levels if any(part == level)}
            if len(people) > 1:
                yield Split(name, within, people)


def chosen_measures(behaviour: pd.DataFrame, configured: list[str]) -> list[str]:
    """The configured measures, or all with values but the error rate, which mirrors accuracy."""
    present = [name for name in MEASURES if name in behaviour and behaviour[name].notna().any()]
    return configured or [name for name in present if name != "error_rate"]


def condition_means(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Each participant's mean over conditions, where they have all that their group has.

    A mean over fewer would confuse the person with the conditions that they happened to do.
    """
    people = table.groupby("participant", sort=False, observed=True)
    means = people[columns].mean()
    for column in columns if "condition" in table else []:
        done = table["condition"].where(table[column].notna())
        expected = done.groupby(table["group"], observed=True).transform("nunique")
        incomplete = people[column].transform("count") < expected
        means[column] = means[column].mask(means.index.isin(table["participant"][incomplete]))
    return means


def estimates_by_person(estimates: pd.DataFrame) -> pd.DataFrame:
    """One model's posterior means, with a column for each parameter in the table's order."""
    keys = [key for key in ("participant", "group", "condition") if key in estimates]
    wide = estimates.pivot(index=keys, columns="parameter", values="mean")
    return wide[list(estimates["parameter"].unique())].rename_axis(columns=None).reset_index()
