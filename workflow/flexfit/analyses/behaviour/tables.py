"""Each group's curves, and whether it chose the correct option more often than chance."""

import pandas as pd
from scipy import stats

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.behaviour.contrasts import contrast_table
from flexfit.analyses.differences import varies
from flexfit.analyses.section import Run
from flexfit.tables import NO_TABLE
from flexfit.tasks.bandits.curves import curve_axes
from flexfit.tasks.bandits.task import Task
from flexfit.tasks.task import task_of


def compute(run: Run) -> Behaviour:
    analysis = run.study.main
    measured, groups = analysis.measured, analysis.sizes.index
    everyone, tasks = (
        analysis.trials(),
        {group: task_of(analysis.trials(group)) for group in groups},
    )
    curves = pd.concat(observed_curves(task).assign(group=g) for g, task in tasks.items())
    chance = chance_tests(everyone.chance, measured.behaviour, measured.phase_accuracy)
    if len(chance):
        chance = chance.sort_values("group", key=groups.get_indexer, kind="stable")
    return Behaviour(
        behaviour=measured.behaviour,
        phase_accuracy=measured.phase_accuracy,
        groups=analysis.layout.assign(
            n=analysis.sizes.to_numpy(),
            feedback=[task.describe_recorded_feedback() for task in tasks.values()],
        ),
        observed_curves=curves[curves["axis"].isin(curve_axes(everyone))],
        chance_tests=chance,
        behaviour_contrasts=contrast_table(analysis),
    ).map(analysis.tidy)


def observed_curves(task: Task) -> pd.DataFrame:
    curves = task.curves(task.trials)
    points, means = curves.means(task.grid.conditions)
    return points.assign(observed=means[0], n=curves.count[curves.count > 0].astype(int))


def chance_tests(
    chance: float, behaviour: pd.DataFrame, phase_accuracy: pd.DataFrame = NO_TABLE
) -> pd.DataFrame:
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
            test = stats.ttest_1samp(values, chance)
            low, high = test.confidence_interval()
            d = (values.mean() - chance) / values.std(ddof=1)
            row |= dict(ci_low=low, ci_high=high, t=test.statistic, df=test.df, p=test.pvalue, d=d)
        rows.append(row)
    columns = [*keys, "n", "mean", "ci_low", "ci_high", "t", "df", "p", "d"]
    return pd.DataFrame(rows, columns=columns)
