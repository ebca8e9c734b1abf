"""Whether each group chose the correct option more often than chance."""

import pandas as pd
from scipy import stats

from flexfit.statistics.differences import varies
from flexfit.tables import Tables

CHANCE = 0.5


def chance_tests(behaviour: pd.DataFrame, phase_accuracy: pd.DataFrame | None = None) -> Tables:
    """Two-sided t tests of participants' accuracy by group and condition, overall and by phase."""
    if "accuracy" not in behaviour:
        return {}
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
    return {"chance_tests": pd.DataFrame(rows, columns=columns)} if rows else {}
