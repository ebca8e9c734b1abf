"""Gathers the fits' estimates, and contrasts them."""

import numpy as np
import pandas as pd

from flexfit.analyses.analysis import Analysis, Cell, of_fit
from flexfit.analyses.design import Comparison
from flexfit.analyses.parameters import Effects, Estimates, Parameters, States
from flexfit.analyses.parameters.contrasts import contrast_table, each_model
from flexfit.analyses.parameters.estimates import slope_table
from flexfit.analyses.section import Run
from flexfit.data.trials import Trials
from flexfit.inference.posterior import Posterior
from flexfit.tables import NO_TABLE

TOLERATED = 0.1  # relative difference in a feature of the task


def compute(run: Run) -> Parameters:
    analysis, task = run.study.main, run.study.config.task
    fits, assessments = run.fits(), run.assessments().values()
    adaptive = bool(task and task.criterion)
    return Parameters(
        **dict(Estimates.stack(found.estimates for found in assessments)),
        **dict(States.stack(found.states for found in assessments)),
        **dict(effects(analysis, fits)),
        unadjusted_contrasts=_contrasts(analysis, fits, adjust=False)
        if analysis.adjusted_for
        else NO_TABLE,
        task_differences=task_differences(
            analysis.trials(), analysis.cohort.participants["group"], analysis.comparisons, adaptive
        ),
    ).map(analysis.tidy)


def effects(analysis: Analysis, fits: dict[Cell, Posterior]) -> Effects:
    if not analysis.adjusted_for:
        return Effects(contrasts=_contrasts(analysis, fits))
    slopes = [of_fit(slope_table(fit), cell, fit.converged) for cell, fit in fits.items()]
    return Effects(
        contrasts=_contrasts(analysis, fits),
        covariate_slopes=pd.concat(slopes),
        covariate_gaps=_covariate_gaps(analysis),
    )


def _contrasts(
    analysis: Analysis, fits: dict[Cell, Posterior], adjust: bool = True
) -> pd.DataFrame:
    return pd.concat(contrast_table(p, analysis.comparisons) for p in each_model(fits, adjust))


def _covariate_gaps(analysis: Analysis) -> pd.DataFrame:
    """Who lacks a covariate."""
    people = analysis.cohort.participants["group"]
    return pd.DataFrame(
        [
            (participant, group, column, "set to the group's mean")
            for column in (covariate.column for covariate in analysis.adjusted_for)
            for participant, group in people[analysis.cohort.labels(column).isna()].items()
        ],
        columns=["participant", "group", "covariate", "rule"],
    )


def task_differences(
    trials: Trials, group_of: pd.Series, comparisons: list[Comparison], adaptive: bool
) -> pd.DataFrame:
    """Features of the task that differ clearly between contrasted groups.

    In an adaptive task, length and reversals follow from performance, so they are not compared.
    """
    rewarded_as_expected = trials.chose_correct == (trials.outcome > 0)
    per_trial = {
        "trials": 1,
        "reversals": trials.reversal,
        "feedback reliability": np.where(trials.scored, rewarded_as_expected, np.nan),
    }
    person = trials.participant[trials.trial_series]
    group = group_of[trials.participants].to_numpy()[person]
    people = pd.DataFrame(per_trial).groupby([group, person])
    features = people.agg({"trials": "sum", "reversals": "sum", "feedback reliability": "mean"})
    rows = []
    for name, groups in {c.name: c.groups for c in comparisons if c.kind == "groups"}.items():
        for feature in features.columns[2:] if adaptive else features.columns:
            first, second = (features.loc[group, feature].dropna() for group in groups)
            gap = abs(first.mean() - second.mean())
            noise = np.hypot(first.sem(), second.sem())
            if gap > TOLERATED * max(first.mean(), second.mean()) and gap > 3 * noise:
                rows.append((name, feature, first.mean(), second.mean()))
    return pd.DataFrame(rows, columns=["contrast", "feature", "first", "second"])
