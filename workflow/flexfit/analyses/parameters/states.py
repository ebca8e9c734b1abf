"""A model's internal states on each real trial, as posterior means and SDs."""

from string import ascii_uppercase

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.parameters import States
from flexfit.analyses.parameters.estimates import labelled
from flexfit.analyses.parts import parts
from flexfit.data.trials import Trials
from flexfit.inference.posterior import Posterior
from flexfit.models.play import regressors
from flexfit.tables import NO_TABLE
from flexfit.tasks.bandits.curves import next_flagged
from flexfit.tasks.task import task_of

TRIAL_COLUMNS = ["participant", "condition", "run", "trial", "onset", "duration", "file"]


def state_tables(fit: Posterior, frame: pd.DataFrame) -> tuple[States, pd.DataFrame]:
    """The summaries, with learning rates if the card has one, and the states on each trial."""
    model, series = fit.hierarchy.model, fit.hierarchy.series
    names = model.regressor_names
    means, sds, worth, rates = [], [], [], []
    for some, values in parts(fit):
        found = regressors(model, some, values)
        means.append(found.mean.astype(np.float32))
        sds.append(found.sd.astype(np.float32))
        worth.append(found.values.astype(np.float32))
        if "learning_rate" in names:
            rates.append(found.total[names.index("learning_rate")])

    table = frame[TRIAL_COLUMNS].assign(
        choice=pd.Series(series.choice, frame.index).map(dict(enumerate(ascii_uppercase, 1))),
        outcome=frame["outcome"],
    )
    for name, mean, sd in zip(names, np.hstack(means), np.hstack(sds), strict=True):
        # A missed trial has beliefs, but no feedback to learn from.
        defined = (series.choice > 0) | (name in model.learner.at_choice)
        table[name], table[f"{name}_sd"] = np.where(defined, [mean, sd], np.nan)
    people = group = NO_TABLE
    if rates:
        totals = np.zeros((*series.answered.shape, rates[0].shape[-1]))
        np.add.at(totals, series.participant, np.concatenate(rates))
        people, group = _learning_rates(fit, totals)
    curves = _aligned(table, series, np.hstack(worth))
    states = States(
        regressor_curves=curves, participant_learning_rates=people, learning_rates=group
    )
    return states, table


def _learning_rates(fit: Posterior, totals: NDArray) -> tuple[pd.DataFrame, pd.DataFrame]:
    series = fit.hierarchy.series
    present = series.answered > 0
    rate = np.moveaxis(totals, -1, 0) / series.answered.clip(1)
    people = labelled(rate, participant=series.participants, condition=series.conditions)
    people = people[present.ravel()]
    group = labelled(rate.sum(axis=1) / present.sum(axis=0).clip(1), condition=series.conditions)
    spread = people.groupby("condition")["mean"].std()
    return people, group.assign(participant_sd=group["condition"].map(spread))


def _aligned(table: pd.DataFrame, trials: Trials, values: NDArray) -> pd.DataFrame:
    """The newly correct option's value over the mean of the others, and the learning rate."""
    grid, every = task_of(trials).grid, np.arange(len(table))
    lead = values - (values.sum(axis=0) - values) / (trials.options - 1)
    upcoming = trials.correct[next_flagged(trials.reversal).clip(max=every[-1])]
    states = {"value": (lead[trials.correct - 1, every], lead[upcoming - 1, every])}
    if "learning_rate" in table:
        states["learning_rate"] = (table["learning_rate"].to_numpy(),) * 2
    curves = []
    for name, (after, before) in states.items():
        sums = grid.curves(trials, after, trials.scored, before)
        points, means = sums.means(grid.conditions)
        curves.append(points.assign(regressor=name, mean=means[0]))
    joined = pd.concat(curves, ignore_index=True)
    return joined[joined["axis"] == "reversal"].drop(columns="axis")
