"""The papers' tests on participants' estimates, for replication only.

Each group's estimates shrink toward that group's own mean, so these tests find differences that
are not there. The posterior contrasts are the valid comparison.
"""

from collections.abc import Iterator, Mapping
from itertools import combinations, product

import pandas as pd
from scipy import stats

from flexfit.config.data import Groups
from flexfit.config.statistics import ReplicationTests
from flexfit.data.cohort import Cohort
from flexfit.design import average_label
from flexfit.statistics import FEWEST_PEOPLE
from flexfit.statistics.differences import welch
from flexfit.statistics.factorial import fit_factorial
from flexfit.statistics.factors import (
    Comparison,
    condition_means,
    estimates_by_person,
    group_comparisons,
)
from flexfit.statistics.reml import NotEstimable
from flexfit.tables import Tables

PURPOSE = "replication only; invalid as inference"


def replication_tests(
    cohort: Cohort,
    groups: Groups | None,
    participant_parameters: pd.DataFrame,
    pairs: Mapping[str, tuple[str, str]],
    config: ReplicationTests,
) -> Tables:
    """Welch and Mann-Whitney tests of each parameter, and feedback type × group for `pairs`."""
    comparisons = list(group_comparisons(cohort, groups))
    if any(comparison.within != "overall" for comparison in comparisons):
        comparisons = [comparison for comparison in comparisons if comparison.within != "overall"]
    rows: dict[str, list[dict]] = {}
    for model, estimates in participant_parameters.groupby("model", sort=False, observed=True):
        if config.models and model not in config.models:
            continue
        unconverged = estimates.loc[~estimates["converged"], "participant"].unique()
        for (setting, values), comparison in product(_settings(estimates), comparisons):
            samples = {
                level: values[values.index.isin(people)]
                for level, people in comparison.people.items()
            }
            for table, levels, result in _tests(samples, comparison, pairs.get(model)):
                converged = not any(
                    samples[level].index.isin(unconverged).any() for level in levels
                )
                rows.setdefault(table, []).append(
                    {"model": model, "stratum": comparison.within}
                    | setting
                    | result
                    | {"converged": converged, "purpose": PURPOSE}
                )
    return {table: pd.DataFrame(found) for table, found in rows.items()}


def _settings(estimates: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Participants × parameters, averaged over conditions and then in each."""
    wide, names = estimates_by_person(estimates), list(estimates["parameter"].unique())
    if "condition" not in wide:
        yield {}, wide.set_index("participant")[names]
        return
    yield {"condition": average_label(wide["condition"].unique())}, condition_means(wide, names)
    for condition, part in wide.groupby("condition", observed=True):
        yield {"condition": str(condition)}, part.set_index("participant")[names]


def _tests(
    samples: Tables, comparison: Comparison, pair: tuple[str, str] | None
) -> Iterator[tuple[str, tuple[str, ...], dict]]:
    """Each result, with its table's name and the levels that it rests on."""
    for first, second in combinations(samples, 2):
        for parameter in samples[first]:
            a, b = samples[first][parameter].dropna(), samples[second][parameter].dropna()
            if min(len(a), len(b)) < FEWEST_PEOPLE or pd.isna((test := welch(a, b)).p):
                continue
            ranks = stats.mannwhitneyu(a, b)
            yield (
                "replication_tests",
                (first, second),
                {"contrast": f"{first} − {second}", "parameter": parameter}
                | {"n_first": len(a), "n_second": len(b), "difference": test.difference}
                | {"t": test.t, "df": test.df, "p_welch": test.p, "d": test.d}
                | {"U": ranks.statistic, "p_mann_whitney": ranks.pvalue},
            )
    if pair:
        rates = {level: sample[list(pair)].dropna() for level, sample in samples.items()}
        rates = {level: sample for level, sample in rates.items() if len(sample) >= FEWEST_PEOPLE}
        if len(rates) > 1:
            for table, results in _feedback_model(rates, comparison.factor, pair).items():
                yield from ((table, tuple(rates), row) for row in results.to_dict("records"))


def _feedback_model(rates: Tables, factor: str, pair: tuple[str, str]) -> Tables:
    long = pd.concat(rates, names=["level", "participant"]).reset_index("level")
    long = long.melt("level", var_name="feedback type", value_name="rate", ignore_index=False)
    factors = [
        long["feedback type"].astype(pd.CategoricalDtype(pair)),
        long["level"].astype(pd.CategoricalDtype(list(rates))).rename(factor),
    ]
    try:
        model = fit_factorial(long["rate"], factors)
    except NotEstimable as reason:
        return {"replication_notes": pd.DataFrame({"note": [f"No feedback model: {reason}."]})}
    return {
        "replication_feedback_tests": model.tests(),
        "replication_feedback_comparisons": model.comparisons(),
    }
