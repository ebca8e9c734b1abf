"""What all experiments share: simulate a group, fit it, and keep summaries that resume."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import betaincinv

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.inference.cohorts import play_group
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import cpu_seconds
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE, Tables
from flexfit.tasks.bandits.task import Task
from flexfit.tasks.task import task_of


class Replicate(Tables):
    fits: pd.DataFrame  # of `fit_record`


type Experiment = Callable[[np.random.Generator], Replicate]


@dataclass(frozen=True)
class Template:
    """The people and runs that a simulated group copies, and the task that they play."""

    trials: Trials
    design: TaskDesign | None = None
    covariates: pd.DataFrame | None = None  # standardised, by participant

    @classmethod
    def planned(cls, design: TaskDesign, people: int) -> Template:
        return cls(Trials.planned([""], [""], design.options or 2), design).resized(people)

    @cached_property
    def task(self) -> Task:
        return task_of(self.trials, self.design)

    @property
    def _own_covariates(self) -> pd.DataFrame:
        given = NO_TABLE if self.covariates is None else self.covariates
        return given.reindex(self.trials.participants)

    def resized(self, people: int) -> Template:
        """The same design for another number of people, taking the real ones in turn."""
        real, names = self.trials, [f"{i:05}" for i in range(people)]
        copied = np.arange(people) % len(real.participants)
        own = [np.flatnonzero(real.participant == person) for person in copied]
        trials = replace(
            real.of_series(np.concatenate(own)),
            participants=names,
            participant=np.repeat(np.arange(people), [len(series) for series in own]),
        )
        return Template(trials, self.design, self._own_covariates.iloc[copied].set_axis(names))

    def hierarchy(self, model: Model) -> Hierarchy:
        covariates = self._own_covariates
        return Hierarchy(model, self.trials, covariates.to_numpy(float), tuple(covariates))

    def simulate(
        self, like: Hierarchy, effects: NDArray, rng: np.random.Generator, guess_share: float = 0
    ) -> Trials:
        """Choices of people with these effects, as (participant, effect)."""
        return play_group(like, self.task, effects, rng, guess_share)[0]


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
    # Clopper and Pearson. statsmodels has it too, but warns of a total of zero.
    low = np.where(hits > 0, betaincinv(hits, n - hits + 1, 0.025), 0)
    high = np.where(hits < n, betaincinv(hits + 1, n - hits, 0.975), 1)
    return table.assign(**{share: hits / n, f"{share}_low": low, f"{share}_high": high})
