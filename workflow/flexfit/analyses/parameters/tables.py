"""Gathers the fits' estimates, and contrasts them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from flexfit.analyses.analysis import Analysis, Cell
from flexfit.analyses.design import Comparison
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Effects, Estimates, Parameters, States
from flexfit.analyses.parameters.contrasts import Estimand, Headline, differences, verdicts
from flexfit.analyses.parameters.slopes import slopes
from flexfit.analyses.section import Run
from flexfit.data.trials import Trials
from flexfit.inference.posterior import Posterior
from flexfit.tables import NO_TABLE

TOLERATED = 0.1  # relative difference in a feature of the task


def compute(run: Run) -> Parameters:
    analysis, task = run.study.main, run.study.config.task
    fits, assessments = run.fits(), run.assessments().values()
    adaptive = bool(task and task.criterion)
    headline, unadjusted = run.section(ModelComparison).headline_of, NO_TABLE
    if analysis.adjusted_for:
        unadjusted = verdicts(list(_differences(analysis, fits, adjust=False)), headline)
    return Parameters(
        **dict(Estimates.stack(found.estimates for found in assessments)),
        **dict(States.stack(found.states for found in assessments)),
        **dict(effects(analysis, fits, headline)),
        unadjusted_contrasts=unadjusted,
        task_differences=task_differences(
            analysis.trials(), analysis.cohort.participants["group"], analysis.comparisons, adaptive
        ),
    ).map(analysis.tidy)


def effects(
    analysis: Analysis, fits: dict[Cell, Posterior], headline: Headline | None = None
) -> Effects:
    table = verdicts(estimands(analysis, fits), headline)
    if "covariate" not in table:
        return Effects(contrasts=table, covariate_gaps=_covariate_gaps(analysis))
    plain = table["kind"] == "slope"
    found = table[plain].drop(columns=["contrast", "kind", "adjusted"])
    first = ["group", "model", "parameter", "covariate", "condition"]
    return Effects(
        contrasts=table[~plain].drop(columns=["group", "categorical"]).fillna({"covariate": ""}),
        covariate_slopes=found[[*first, *found.columns.drop(first)]].infer_objects(),
        covariate_gaps=_covariate_gaps(analysis),
    )


def estimands(analysis: Analysis, fits: dict[Cell, Posterior]) -> list[Estimand]:
    """Every model's contrasts and slopes."""
    found = list(_differences(analysis, fits, adjust=True))
    for (group, _), fit in fits.items() if analysis.adjusted_for else ():
        found += slopes(analysis, group, fit)
    return found


def _differences(
    analysis: Analysis, fits: dict[Cell, Posterior], adjust: bool
) -> Iterator[Estimand]:
    for model in dict.fromkeys(name for _, name in fits):
        own = {group: fit for (group, name), fit in fits.items() if name == model}
        yield from differences(own, analysis.comparisons_by, adjust)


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
