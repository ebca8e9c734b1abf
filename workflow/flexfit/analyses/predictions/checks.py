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
from flexfit.inference.posterior import Posterior
from flexfit.models.free_play import play_like
from flexfit.models.play import predict
from flexfit.tasks.bandits.choices import Choices
from flexfit.tasks.bandits.curves import Curves, Grid
from flexfit.tasks.bandits.measures import measure, unit_starts
from flexfit.tasks.bandits.schedules import feedback_rates


@dataclass
class _Tally:
    """A group's curves and mean measures for each set of choices, gathered part by part."""

    grid: Grid
    curves: Curves | None = None
    sums: dict[str, NDArray] = field(default_factory=dict)  # (total or count, set, condition)

    def add(self, choices: Choices, trials: pd.DataFrame, history: Choices | None = None) -> None:
        curves = self.grid.choice_curves(choices, trials["condition"])
        self.curves = curves if self.curves is None else self.curves + curves
        starts = unit_starts(trials)
        member = trials["condition"].to_numpy()[starts, None] == np.array(self.grid.conditions)
        for name, values in measure(choices, starts, history).items():
            both = np.stack([np.nan_to_num(values), ~np.isnan(values)]) @ member
            self.sums[name] = self.sums.get(name, 0) + both

    def measures(self) -> pd.DataFrame:
        """Sets by (measure, condition), where every set has a value."""
        with np.errstate(invalid="ignore"):
            means = {
                name: pd.DataFrame(total / count, columns=self.grid.conditions)
                for name, (total, count) in self.sums.items()
            }
        return pd.concat(means, axis=1, names=["measure", "condition"]).dropna(axis=1)

    def curve_table(self) -> pd.DataFrame:
        assert self.curves is not None
        points, means = self.curves.means(self.grid.conditions)
        return points.assign(**summarise(means))


def check_predictions(
    fit: Posterior, trials: pd.DataFrame, task: TaskDesign | None, seed: int
) -> tuple[Checks, pd.DataFrame]:
    """Tables, and the draws of free simulation's measures for comparing groups."""
    model = fit.hierarchy.model
    rng = fit.hierarchy.series.rng(seed, 2)
    grid = Grid.of(trials)
    real, ahead = _Tally(grid), _Tally(grid)
    free = _Tally(replace(grid, longest=task.trials if task else grid.longest))
    rates = feedback_rates(trials)
    matches = []
    for part in parts(fit, trials):
        history = Choices.from_trials(part.trials)
        real.add(history, part.trials)
        drawn = predict(model, part.series, part.values, int(rng.integers(2**31))) == 1
        ahead.add(replace(history, chose_a=drawn), part.trials, history)
        matches.append((drawn == history.chose_a).mean(axis=0))
        free.add(*play_like(model, part.trials, part.values, task, rates, rng))

    answered = trials.assign(accuracy=np.concatenate(matches)).dropna(subset="choice")
    observed = real.measures().iloc[0]
    measures, curves = [], []
    for method, tally in {ONE_STEP: ahead, FREE: free}.items():
        draws = tally.measures()
        draws = draws[draws.columns.intersection(observed.index, sort=False)]
        table = pd.DataFrame(summarise(draws.to_numpy()), draws.columns)
        table.insert(0, "observed", observed)
        measures.append(table.reset_index().assign(method=method))
        curves.append(tally.curve_table().assign(method=method))
    accuracy = answered.groupby(["participant", "condition"], sort=False)["accuracy"].mean()
    checks = Checks(
        predictive_accuracy=accuracy.reset_index(),
        predicted_behaviour=pd.concat(measures, ignore_index=True),
        predicted_curves=pd.concat(curves, ignore_index=True),
    )
    return checks, draws
