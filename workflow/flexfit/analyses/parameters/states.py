"""A model's internal states on each real trial, as posterior means and SDs."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.parameters import States
from flexfit.analyses.parameters.estimates import labelled
from flexfit.analyses.parts import parts
from flexfit.inference.posterior import Posterior
from flexfit.models.play import regressors
from flexfit.tables import NO_TABLE
from flexfit.tasks.bandits.choices import Choices
from flexfit.tasks.bandits.curves import Grid

TRIAL_COLUMNS = ["participant", "condition", "run", "trial", "onset", "duration", "file"]


def state_tables(fit: Posterior, trials: pd.DataFrame) -> tuple[States, pd.DataFrame]:
    """The summaries, with learning rates if the card has one, and the states on each trial."""
    model, series = fit.hierarchy.model, fit.hierarchy.series
    names = model.regressor_names
    means, sds, rates = [], [], []
    for part in parts(fit, trials):
        found = regressors(model, part.series, part.values)
        means.append(found.mean.astype(np.float32))
        sds.append(found.sd.astype(np.float32))
        if "learning_rate" in names:
            rates.append(found.total[names.index("learning_rate")])

    table = trials[TRIAL_COLUMNS].assign(
        choice=trials["choice"].map({1: "A", 0: "B"}), outcome=trials["outcome"]
    )
    for name, mean, sd in zip(names, np.hstack(means), np.hstack(sds), strict=True):
        # A missed trial has beliefs, but no feedback to learn from.
        defined = trials["choice"].notna() | (name in model.learner.at_choice)
        table[name], table[f"{name}_sd"] = np.where(defined, [mean, sd], np.nan)
    people = group = NO_TABLE
    if rates:
        totals = np.zeros((*series.answered.shape, rates[0].shape[1]))
        np.add.at(totals, (series.participant, series.condition), np.concatenate(rates))
        people, group = _learning_rates(fit, totals)
    curves = _aligned(table, trials)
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


def _aligned(table: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The value of the newly correct option over the other, and the learning rate."""
    choices, grid = Choices.from_trials(trials), Grid.of(trials)
    toward_correct = np.where(choices.a_is_correct, 1, -1) * table["preference"].to_numpy()
    states = {"value": (toward_correct, -toward_correct)}
    if "learning_rate" in table:
        states["learning_rate"] = (table["learning_rate"].to_numpy()[None],) * 2
    curves = []
    for name, (values, before) in states.items():
        sums = grid.curves(choices, trials["condition"], values, choices.scored, before)
        points, means = sums.means(grid.conditions)
        curves.append(points.assign(regressor=name, mean=means[0]))
    joined = pd.concat(curves, ignore_index=True)
    return joined[joined["axis"] == "reversal"].drop(columns="axis")
