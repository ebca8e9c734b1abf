"""What all experiments share: simulate a group, fit it, and keep summaries that resume."""

from collections.abc import Callable
from dataclasses import replace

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
from flexfit.models.free_play import play
from flexfit.tables import Tables
from flexfit.tasks.bandits.task import Task


class Replicate(Tables):
    fits: pd.DataFrame  # of `fit_record`


type Experiment = Callable[[np.random.Generator], Replicate]


class Template(Task):
    """The people and runs that a simulated group copies, and the task that they play."""

    @classmethod
    def planned(cls, design: TaskDesign, people: int) -> Template:
        return cls(Trials.planned([""], [""]), design).resized(people)

    def resized(self, people: int) -> Template:
        """The same design for another number of people, taking the real ones in turn."""
        real = self.trials
        own = [
            np.flatnonzero(real.participant == i % len(real.participants)) for i in range(people)
        ]
        trials = real.of_series(np.concatenate(own))
        condition, present = pd.factorize(trials.condition)
        renamed = replace(
            trials,
            participants=[f"{i:05}" for i in range(people)],
            participant=np.repeat(np.arange(people), [len(series) for series in own]),
            conditions=[real.conditions[i] for i in present],
            condition=condition,
        )
        return Template(renamed, self.design)

    def hierarchy(self, model: Model) -> Hierarchy:
        return Hierarchy(model, self.trials, np.zeros((len(self.trials.participants), 0)))

    def simulate(
        self, like: Hierarchy, effects: NDArray, rng: np.random.Generator, guess_share: float = 0
    ) -> Trials:
        """Choices of people with these effects, as (participant, effect)."""
        guesses = rng.random((len(like.series.length), 1)) < guess_share if guess_share else None
        values = series_values(like.model, like.series, effects[:, None], guesses)
        return play(like.model, self.schedule(like.series), values, rng).first_set()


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
