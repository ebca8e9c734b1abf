"""The papers' tests on participants' estimates, for replication only.

Each group's estimates shrink toward that group's own mean, so these tests find differences that
are not there. The posterior contrasts are the valid comparison.
"""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product

import pandas as pd
from scipy import stats

from flexfit.analyses.design import average_label
from flexfit.analyses.differences import welch
from flexfit.analyses.factors import Split, condition_means, estimates_by_person, group_comparisons
from flexfit.analyses.mixed_models.factorial import fit_factorial
from flexfit.analyses.mixed_models.reml import NotEstimable
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.replication import Replication
from flexfit.analyses.section import Run
from flexfit.data.levels import FEWEST_PEOPLE
from flexfit.tables import labelled_first

PURPOSE = "replication only; invalid as inference"


def compute(run: Run) -> Replication:
    """Welch and Mann-Whitney tests of each parameter, and feedback type × group."""
    analysis, config = run.study.main, run.study.config.replication_tests
    assert config
    comparisons = list(group_comparisons(analysis.cohort, analysis.groups))
    comparisons = [each for each in comparisons if each.within != "overall"] or comparisons
    people, parts = run.section(Parameters).people(analysis.models), []
    for model, estimates in people.groupby("model", sort=False, observed=True):
        if config.models and model not in config.models:
            continue
        pair = analysis.models[model].feedback_pair
        pair = pair if pair and set(pair) <= set(analysis.models[model].free) else None
        unconverged = estimates.loc[~estimates["converged"], "participant"].unique()
        for (setting, values), comparison in product(_settings(estimates), comparisons):
            samples = {
                level: values[values.index.isin(who)] for level, who in comparison.people.items()
            }
            labels = {"model": model, "stratum": comparison.within} | setting
            for levels, found in _tests(samples, comparison, pair):
                converged = not any(
                    samples[level].index.isin(unconverged).any() for level in levels
                )
                marked = found.map(
                    partial(pd.DataFrame.assign, converged=converged, purpose=PURPOSE)
                )
                parts.append(marked.map(partial(labelled_first, **labels)))
    return Replication.stack(parts)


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
    samples: dict[str, pd.DataFrame], comparison: Split, pair: tuple[str, str] | None
) -> Iterator[tuple[tuple[str, ...], Replication]]:
    """Each result, with the levels that it rests on."""
    for first, second in combinations(samples, 2):
        for parameter in samples[first]:
            a, b = samples[first][parameter].dropna(), samples[second][parameter].dropna()
            if min(len(a), len(b)) < FEWEST_PEOPLE or pd.isna((test := welch(a, b)).p):
                continue
            ranks = stats.mannwhitneyu(a, b)
            row = (
                {"contrast": f"{first} − {second}", "parameter": parameter}
                | {"n_first": len(a), "n_second": len(b), "difference": test.difference}
                | {"t": test.t, "df": test.df, "p_welch": test.p, "d": test.d}
                | {"U": ranks.statistic, "p_mann_whitney": ranks.pvalue}
            )
            yield (first, second), Replication(replication_tests=pd.DataFrame([row]))
    if pair:
        rates = {level: sample[list(pair)].dropna() for level, sample in samples.items()}
        rates = {level: sample for level, sample in rates.items() if len(sample) >= FEWEST_PEOPLE}
        if len(rates) > 1:
            yield tuple(rates), _feedback_model(rates, comparison.factor, pair)


def _feedback_model(
    rates: dict[str, pd.DataFrame], factor: str, pair: tuple[str, str]
) -> Replication:
    long = pd.concat(rates, names=["level", "participant"]).reset_index("level")
    long = long.melt("level", var_name="feedback type", value_name="rate", ignore_index=False)
    factors = [
        long["feedback type"].astype(pd.CategoricalDtype(pair)),
        long["level"].astype(pd.CategoricalDtype(list(rates))).rename(factor),
    ]
    try:
        model = fit_factorial(long["rate"], factors)
    except NotEstimable as reason:
        note = f"No feedback model: {reason}."
        return Replication(replication_notes=pd.DataFrame({"note": [note]}))
    return Replication(
        replication_feedback_tests=model.tests(),
        replication_feedback_comparisons=model.comparisons(),
    )
