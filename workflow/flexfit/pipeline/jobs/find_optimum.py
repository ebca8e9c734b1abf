"""Searches for the parameters with which a model does best on the task."""

from pathlib import Path

import pandas as pd

from flexfit.files import keep
from flexfit.pipeline.script import run_script
from flexfit.pipeline.work import Work
from flexfit.simulation.optimal import find_optimal, search_schedule


def find_optimum(work: Work, key: str, tables: Path) -> None:
    config, job = work.study.config, work.jobs["optima"][key]
    model = work.study.models[job["model"]]
    fits = {group: work.fit(fit, people=False) for group, fit in job["fits"].items()}
    means = [fit.draws("population_mean").mean(axis=(0, 2)) for fit in fits.values()]
    estimates = pd.DataFrame(means, list(fits), list(model.quantities))[list(model.free)]
    schedule = search_schedule(work.study.main.cohort.trials, config.task)
    found = find_optimal(model, estimates, schedule, config.seed)
    converged = all(fit.converged for fit in fits.values())
    keep({n: t.assign(model=model.name, converged=converged) for n, t in found.items()}, tables)


if __name__ == "__main__":
    run_script(find_optimum, globals())
