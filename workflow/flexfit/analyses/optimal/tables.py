"""The parameters that give the highest accuracy on a task, found coarse to fine."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.optimal import Optima, searchable
from flexfit.analyses.section import Run
from flexfit.models.cards import Model
from flexfit.models.free_play import expected_accuracy
from flexfit.tables import labelled_first
from flexfit.tasks.bandits.schedules import Schedule
from flexfit.tasks.bandits.task import Task

COARSE_POINTS = {1: 41, 2: 17}  # along each axis, by the number of parameters searched
FINE_POINTS = {1: 21, 2: 7}
SIMULATIONS = (1000, 4000, 10_000)  # at each point of the coarse grid and its two refinements
BETA_SHARES = (0.1, 0.2, 0.4, 0.6, 1.0)  # of beta's range
RECORDED_SERIES = 20
ALL_GROUPS = "(all groups)"


def compute(run: Run) -> Optima:
    config, fits = run.study.config, run.fits()
    schedule = search_schedule(Task(run.study.main.trials(), config.task))

    def optima(model: Model) -> Optima:
        own = {group: fit for (group, name), fit in fits.items() if name == model.name}
        means = [fit.draws("population_mean").mean(axis=(0, 2)) for fit in own.values()]
        estimates = pd.DataFrame(means, list(own), list(model.quantities))[list(model.free)]
        converged = all(fit.converged for fit in own.values())
        return find_optimal(model, estimates, schedule, config.seed).map(
            lambda table: labelled_first(table, model=model.name).assign(converged=converged)
        )

    return Optima.stack(map(optima, searchable(run.study)))


def search_schedule(task: Task) -> Schedule:
    """One run of the described task, or else an even sample of the cohort's recorded series."""
    trials = task.trials
    usable = np.zeros(1, int) if task.design else np.unique(trials.trial_series[trials.scored])
    sample = usable[np.linspace(0, len(usable) - 1, min(len(usable), RECORDED_SERIES)).astype(int)]
    return task.schedule(trials.of_series(sample))


def find_optimal(model: Model, estimates: pd.DataFrame, schedule: Schedule, seed: int) -> Optima:
    """The optimum with the other parameters as in each group, and then at several betas.

    `estimates` has a row of population means for each group, and a column per free parameter.
    """
    searched = [name for name in model.optimise if name in model.free]
    fixed = {name: p.fixed for name, p in model.parameters.items() if p.fixed is not None}
    low, high = model.parameters["beta"].range
    sweep = [estimates.mean().to_dict() | {"beta": low + s * (high - low)} for s in BETA_SHARES]
    settings = pd.concat(
        [
            estimates.assign(**fixed),
            pd.DataFrame([fixed | row for row in sweep], [ALL_GROUPS] * len(sweep)),
        ]
    )[list(model.parameters)]
    columns = [settings.columns.get_loc(name) for name in searched]
    bounds = np.array([model.parameters[name].range for name in searched]).T

    def accuracy(points: NDArray, simulations: int) -> NDArray:
        values = np.repeat(settings.to_numpy()[:, None], points.shape[1], axis=1)
        values[..., columns] = points
        lanes = np.tile(np.concatenate(values), (len(schedule.trials.length), 1, 1))
        repetitions = -(-simulations // len(schedule.trials.length))
        found = expected_accuracy(model, schedule, lanes, repetitions, seed)
        return found.mean(axis=0).reshape(points.shape[:2])

    reach = np.diff(bounds, axis=0)[0] / 2
    best = np.tile(bounds.mean(axis=0), (len(settings), 1))
    for stage, simulations in enumerate(SIMULATIONS):
        count = (FINE_POINTS if stage else COARSE_POINTS)[len(searched)]
        offsets = np.array(list(product(np.linspace(-1, 1, count), repeat=len(searched))))
        points = best.clip(bounds[0] + reach, bounds[1] - reach)[:, None] + reach * offsets
        found = accuracy(points, simulations)
        # At the very ends of its ranges, a model can be certain of what then does not happen.
        best = points[np.arange(len(settings)), np.nanargmax(found, axis=1)]
        if stage == 0:
            surface = pd.DataFrame(np.concatenate(points), columns=["x", "y"][: len(searched)])
            surface.insert(0, "group", settings.index.repeat(len(offsets)))
            surface = surface.assign(accuracy=found.ravel())[: len(estimates) * len(offsets)]
        # The next grid spans one and a half of this one's steps each way.
        reach = reach * 3 / (count - 1)

    own = accuracy(settings[searched].to_numpy()[:, None], SIMULATIONS[-1])[:, 0]
    optimal = pd.concat(
        pd.DataFrame(
            {
                "group": settings.index,
                "beta": settings["beta"].to_numpy(),
                "parameter": name,
                "estimate": settings[name].to_numpy(),
                "optimum": best[:, axis],
                "accuracy_at_estimate": own,
                "accuracy_at_optimum": np.nanmax(found, axis=1),
            }
        )
        for axis, name in enumerate(searched)
    )
    return Optima(optimal_parameters=optimal, optimal_surface=surface)
