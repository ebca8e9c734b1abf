"""Each group's curves, and whether it chose the correct option more often than chance."""

import pandas as pd
from scipy import stats

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.differences import varies
from flexfit.analyses.section import Run
from flexfit.tables import NO_TABLE
from flexfit.tasks.bandits.curves import curve_axes, observed_curves
from flexfit.tasks.bandits.schedules import feedback_rates

CHANCE = 0.5


def compute(run: Run) -> Behaviour:
    analysis = run.study.main
    measured, groups = analysis.measured, analysis.sizes.index
    curves = pd.concat(observed_curves(analysis.trials(g)).assign(group=g) for g in groups)
    chance = chance_tests(measured.behaviour, measured.phase_accuracy)
    if len(chance):
        chance = chance.sort_values("group", key=groups.get_indexer, kind="stable")
    return Behaviour(
        behaviour=measured.behaviour,
        phase_accuracy=measured.phase_accuracy,
        groups=analysis.layout.assign(
            n=analysis.sizes.to_numpy(),
            feedback=[feedback_rates(analysis.trials(g)).describe() for g in groups],
        ),
        observed_curves=curves[curves["axis"].isin(curve_axes(analysis.cohort.trials))],
        chance_tests=chance,
    ).map(analysis.tidy)


def chance_tests(behaviour: pd.DataFrame, phase_accuracy: pd.DataFrame = NO_TABLE) -> pd.DataFrame:
    """Two-sided t tests of participants' accuracy by group and condition, overall and by phase."""
    if "accuracy" not in behaviour:
        return NO_TABLE
    keys = [key for key in ("group", "condition", "phase") if key in behaviour or key == "phase"]
    accuracy = pd.concat([behaviour.assign(phase="overall"), phase_accuracy])
    rows = []
    for cell, people in accuracy.dropna(subset="accuracy").groupby(keys, observed=True):
        values = people["accuracy"].to_numpy(dtype=float)
        row = dict(zip(keys, cell, strict=True)) | {"n": len(values), "mean": values.mean()}
        if varies(values):
            test = stats.ttest_1samp(values, CHANCE)
            low, high = test.confidence_interval()
            d = (values.mean() - CHANCE) / values.std(ddof=1)
            row |= dict(ci_low=low, ci_high=high, t=test.statistic, df=test.df, p=test.pvalue, d=d)
        rows.append(row)
    columns = [*keys, "n", "mean", "ci_low", "ci_high", "t", "df", "p", "d"]
    return pd.DataFrame(rows, columns=columns)
