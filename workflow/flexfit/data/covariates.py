"""Turns participants' columns into the covariates of a fit."""

import pandas as pd

from flexfit.config.models import Covariate
from flexfit.data.cells import is_number, listing, natural_key, respell
from flexfit.data.cohort import Cohort
from flexfit.errors import FlexfitError

MOST_CATEGORIES = 12


def standardise(cohort: Cohort, covariates: list[Covariate]) -> pd.DataFrame:
    """Covariates on one scale for all groups. A missing value becomes its own group's mean.

    Categories become a centred indicator for each but the first, so that a slope is the
    difference from that one.
    """
    columns, group = {}, cohort.participants["group"]
    for covariate in covariates:
        if is_categorical(cohort, covariate):
            terms, unit = _indicators(cohort, covariate.column), 1.0
        else:
            values = cohort.numbers(covariate.column)
            terms, unit = {covariate.column: values}, covariate.scale or values.std()
        known = cohort.labels(covariate.column).notna().groupby(group).any()
        if not known.all():
            raise FlexfitError(
                f"covariates: nobody in {known.idxmin()!r} has {covariate.column}. Remove it."
            )
        if not any(values.nunique() > 1 for values in terms.values()):
            raise FlexfitError(f"covariates: {covariate.column} does not vary. Remove it.")
        for name, values in terms.items():
            centre = values.mean() if covariate.centre is None else covariate.centre
            columns[name] = (values.fillna(values.groupby(group).transform("mean")) - centre) / unit
    return pd.DataFrame(columns, cohort.participants.index)


def is_categorical(cohort: Cohort, covariate: Covariate) -> bool:
    """As the config says, or else as the values show. A few whole numbers could be either."""
    if covariate.categorical is not None or covariate.has_units:
        return bool(covariate.categorical)
    column = covariate.column
    if not any(map(is_number, cohort.labels(column).dropna())):
        return True
    values = cohort.numbers(column).dropna()
    levels = sorted(values.unique())
    count, sizes = len(levels), values.value_counts()
    # Two values give the same model either way.
    if not 2 < count <= min(MOST_CATEGORIES, len(values) / 2) or (values % 1 != 0).any():
        return False
    numbered = levels[-1] - levels[0] == count - 1 and (count <= 6 or levels[0] == 1)
    if numbered or (count <= 6 and sizes.median() >= 3):
        raise FlexfitError(
            f"covariates: {column} takes only the values {listing(f'{v:g}' for v in levels)}. If "
            f"they name categories, write {{column: {column}, categorical: true}}. If they are "
            "amounts, write `categorical: false` instead."
        )
    return False


def _indicators(cohort: Cohort, column: str) -> dict[str, pd.Series]:
    labels = respell(cohort.labels(column).dropna(), [], "participant {}".format)
    levels = sorted(labels.unique(), key=natural_key)
    if len(levels) > MOST_CATEGORIES:
        raise FlexfitError(
            f"covariates: {column} has {len(levels):,} categories, and the limit is "
            f"{MOST_CATEGORIES}. Merge some, or remove it."
        )
    people = cohort.participants.index
    return {
        f"{column} ({level} vs {levels[0]})": (labels == level).astype(float).reindex(people)
        for level in levels[1:]
    }
