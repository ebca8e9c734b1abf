"""Puts a model's choices through the same measures as the real ones.

One step ahead, each choice is drawn given the participant's real history. In free simulation the
model makes its own.
"""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.parts import parts
from flexfit.analyses.predictions import FREE, ONE_STEP, Checks
from flexfit.analyses.summaries import summarise
from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.inference.posterior import Posterior
from flexfit.models.free_play import play
from flexfit.models.play import predict
from flexfit.tasks.bandits.curves import Curves
from flexfit.tasks.bandits.measures import Units, units
from flexfit.tasks.bandits.task import Task
from flexfit.tasks.task import task_of


@dataclass
class _Tally:
    """A group's curves and mean measures for each set of choices, gathered part by part."""

    task: Task
    curves: Curves = field(default_factory=lambda: Curves(np.zeros(1), np.zeros(1)))
    sums: dict[str, NDArray] = field(default_factory=dict)  # (total or count, set, condition)

    def add(self, trials: Trials, history: Trials | None = None) -> None:
        self.curves += self.task.curves(trials)
        member = units(trials)[["condition"]].to_numpy() == np.array(self.task.grid.conditions)
        for name, found in self.task.measure(trials, history).items():
            values = np.atleast_2d(found)
            both = np.stack([np.nan_to_num(values), ~np.isnan(values)]) @ member
            self.sums[name] = self.sums.get(name, 0) + both

    def measures(self) -> pd.DataFrame:
        """Sets by (measure, condition), where every set has a value."""
        with np.errstate(invalid="ignore"):
            means = {
                name: pd.DataFrame(total / count, columns=self.task.grid.conditions)
                for name, (total, count) in self.sums.items()
            }
        return pd.concat(means, axis=1, names=["measure", "condition"]).dropna(axis=1)


def check_predictions(
    fit: Posterior, design: TaskDesign | None, seed: int
) -> tuple[Checks, pd.DataFrame]:
    """Tables, and the draws of free simulation's measures for comparing groups."""
    model, trials = fit.hierarchy.model, fit.hierarchy.series
    task, rng = task_of(trials, design), trials.rng(seed, 2)
    real, ahead, free = _Tally(task), _Tally(task), _Tally(task)
    matches = []
    for some, values in parts(fit):
        real.add(some)
        drawn = predict(model, some, values, int(rng.integers(2**31)))
        matches.append(np.where(some.choice, (drawn == some.choice).mean(axis=0), np.nan))
        if design and design.first_correct == "first_choice":
            drawn[:, some.offset] = some.choice[some.offset]  # any choice would have been correct
        ahead.add(replace(some, choice=drawn * (some.choice > 0)), some)
        free.add(play(model, task.schedule(some), values, rng))

    observed = real.measures().iloc[0]
    measures, curves = [], []
    for method, tally in {ONE_STEP: ahead, FREE: free}.items():
        draws = tally.measures()
        draws = draws[draws.columns.intersection(observed.index, sort=False)]
        table = pd.DataFrame(summarise(draws.to_numpy()), draws.columns)
        table.insert(0, "observed", observed)
        measures.append(table.reset_index().assign(method=method))
        points, means = tally.curves.means(task.grid.conditions)
        curves.append(points.assign(**summarise(means), method=method))
    shares = pd.Series(np.concatenate(matches)).groupby(Units(trials).of_trial).mean()
    accuracy = units(trials).assign(accuracy=shares.to_numpy())
    checks = Checks(
        predictive_accuracy=accuracy.dropna().reset_index(drop=True),
        predicted_behaviour=pd.concat(measures, ignore_index=True),
        predicted_curves=pd.concat(curves, ignore_index=True),
    )
    return checks, draws
