"""What all experiments share: simulate a group, fit it, and keep summaries that resume."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from statsmodels.stats.proportion import proportion_confint

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import Hierarchy, Population, series_values
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import cpu_seconds
from flexfit.models.cards import Model
from flexfit.models.free_play import as_trials, play_like
from flexfit.tables import Tables
from flexfit.tasks.bandits.schedules import feedback_rates


class Replicate(Tables):
    fits: pd.DataFrame  # of `fit_record`


type Experiment = Callable[[np.random.Generator], Replicate]


@dataclass(frozen=True)
class Template:
    """The people and runs that a simulated group copies, and the task that they play."""

    trials: pd.DataFrame
    task: TaskDesign | None

    @classmethod
    def planned(cls, task: TaskDesign, people: int) -> Template:
        runs = pd.DataFrame({"participant": [f"{i:05}" for i in range(people)]})
        blank = {"choice": np.nan, "outcome": np.nan, "correct_option": np.nan}
        runs = runs.assign(group="", condition="", run="", series=runs.index, position=0, **blank)
        return cls(runs, task)

    def resized(self, people: int) -> Template:
        """The same design for another number of people, taking the real ones in turn."""
        own = [rows for _, rows in self.trials.groupby("participant")]
        trials = pd.concat(
            [own[i % len(own)].assign(participant=f"{i:05}") for i in range(people)],
            ignore_index=True,
        )
        return Template(trials.assign(series=(trials["position"] == 0).cumsum() - 1), self.task)

    def hierarchy(self, model: Model) -> Hierarchy:
        series = Trials.from_frame(self.trials)
        return Hierarchy(model, series, np.zeros((len(series.participants), 0)))

    def simulate(
        self, like: Hierarchy, effects: NDArray, rng: np.random.Generator, guess_share: float = 0
    ) -> Trials:
        """Choices of people with these effects, as (participant, effect)."""
        guesses = rng.random((len(like.series.length), 1)) < guess_share if guess_share else None
        values = series_values(like.model, like.series, effects[:, None], guesses)
        rates = feedback_rates(self.trials)
        trials = as_trials(*play_like(like.model, self.trials, values, self.task, rates, rng))
        return Trials.from_frame(trials, like.series.conditions)


def draw_people(population: Population, covariates: NDArray, rng: np.random.Generator) -> NDArray:
    """Effects as (..., participant, effect), for any leading draws of the population."""
    means = population.means(covariates)
    return means + rng.standard_normal(means.shape) @ population.factor.swapaxes(-1, -2)


def fit_record(fit: Posterior) -> pd.DataFrame:
    attrs = fit.tree.attrs
    record = {name: attrs[name] for name in ("rounds", "misses", "sampler_seconds")}
    return pd.DataFrame([record]).assign(fitted=fit.hierarchy.model.name, converged=fit.converged)


def timed(experiment: Experiment, seed: list[int], number: int) -> Replicate:
    """One numbered replicate, with its CPU time shared out among its fits."""
    started = cpu_seconds()
    found = experiment(np.random.default_rng([*seed, number]))
    inside = found.fits["sampler_seconds"]
    outside = cpu_seconds() - started - inside.sum()
    found.fits["cpu_seconds"] = inside + outside / len(inside)
    return found.map(lambda table: table.assign(replicate=number))


def count_fits(fits: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """How many fits there were, how many missed the standard, and where the time went."""
    return (
        fits.assign(unconverged=~fits["converged"])
        .groupby(by, sort=False, as_index=False)
        .agg(
            fits=("converged", "size"),
            unconverged=("unconverged", "sum"),
            cpu_seconds=("cpu_seconds", "sum"),
            sampler_seconds=("sampler_seconds", "sum"),
        )
    )


def with_interval(table: pd.DataFrame, count: str, total: str, share: str) -> pd.DataFrame:
    """Adds a share and its exact 95% interval, which is the Monte Carlo uncertainty."""
    hits, n = table[count], table[total]
    low, high = proportion_confint(hits, n, method="beta")
    return table.assign(**{share: hits / n, f"{share}_low": low, f"{share}_high": high})
