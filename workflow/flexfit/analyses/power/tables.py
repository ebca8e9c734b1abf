"""Simulates the planned study, and counts how often each test finds a difference."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.design import Comparison
from flexfit.analyses.differences import welch
from flexfit.analyses.parameters.contrasts import Populations, contrast_table
from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.replicates import Replicate, Template, count_fits, fit_record, with_interval
from flexfit.analyses.section import Run
from flexfit.config.models import Sampling
from flexfit.config.task import TaskDesign
from flexfit.config.validation import Power
from flexfit.inference.cohorts import population_of, simulated_share
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import Model

DESIGN = ["effect", "n_other", "n_reference", "trials"]
ANY = "(any)"
TESTS = {
    "by_interval": "95% interval",
    "credible": "report's claim",
    "by_t_test": "t test of estimates (invalid)",
}


class Decided(Replicate):
    decisions: pd.DataFrame


def compute(run: Run) -> PowerAnalysis:
    config = run.study.config.power
    assert config
    found = run.replicates(Decided)
    return summarise_power(found, run.study.models[config.model], config)


def planned_populations(model: Model, settings: Power, effect: bool) -> list[NDArray]:
    """Mu and sigma of the other group and of the reference group."""
    shifted = {
        name: spread.model_copy(
            update={"mean": spread.mean + effect * settings.effect.get(name, 0)}
        )
        for name, spread in settings.population.items()
    }
    return [population_of(model, spreads, [""])[:, 0] for spreads in (shifted, settings.population)]


def stretched(task: TaskDesign, trials: int) -> TaskDesign:
    """The task at another length. A fixed feedback sequence repeats."""
    misleading = task.misleading_trials
    if misleading is not None:
        misleading = [t for t in range(1, trials + 1) if (t - 1) % task.trials + 1 in misleading]
    reversals = [max(1, round(trial * trials / task.trials)) for trial in task.reversals_after]
    changes = {"trials": trials, "reversals_after": reversals, "misleading_trials": misleading}
    return task.model_copy(update=changes)


def replicate(
    model: Model,
    populations: list[NDArray],
    sizes: tuple[int, int],
    task: TaskDesign,
    sampling: Sampling,
    rng: np.random.Generator,
) -> Decided:
    fits = {}
    for group, (mu, sigma), size in zip(("other", "reference"), populations, sizes, strict=True):
        template = Template.planned(task, size)
        like = template.hierarchy(model)
        effects = rng.normal(mu, sigma, (size, len(mu)))
        series = template.simulate(like, effects, rng, simulated_share(model))
        fits[group] = fit_hierarchy(
            replace(like, series=series), sampling, int(rng.integers(2**31))
        )
    comparison = Comparison("", "groups", "", {"other": 1, "reference": -1}, {"": 1})
    table = contrast_table(Populations(fits), [comparison])
    p_values = {
        name: welch(*(fit.draws(name).mean(axis=0).ravel() for fit in fits.values())).p
        for name in model.free
    }
    table["by_interval"] = table["converged"] & (table["hdi_low"] * table["hdi_high"] > 0)
    table["by_t_test"] = table["parameter"].map(p_values) < 0.05
    decisions = table[["parameter", "mean", "converged", *TESTS]]
    return Decided(fits=pd.concat(map(fit_record, fits.values())), decisions=decisions)


def summarise_power(found: Decided, model: Model, settings: Power) -> PowerAnalysis:
    """How often each test finds a difference. An unconverged study finds none, and counts."""
    decisions = found.decisions
    # Finding the planted effect with the wrong sign is no detection.
    planted = decisions["parameter"].map(settings.effect).fillna(0) * decisions["effect"]
    long = decisions.assign(right_way=planted * decisions["mean"] >= 0).melt(
        [*DESIGN, "replicate", "parameter", "right_way"], list(TESTS), "test", "found"
    )
    long = long[(long["test"] != "by_t_test") | long["parameter"].isin(list(model.free))]
    long = long.assign(found=long["found"] & long["right_way"])
    claims = long[long["test"] == "credible"].groupby(
        [*DESIGN, "replicate", "test"], as_index=False
    )
    long = pd.concat([long, claims["found"].any().assign(parameter=ANY)])
    rates = long.groupby([*DESIGN, "parameter", "test"], sort=False, as_index=False)["found"].agg(
        found="sum", replicates="size"
    )
    rates["test"] = rates["test"].map(TESTS)
    return PowerAnalysis(
        power=with_interval(rates, "found", "replicates", "rate"),
        power_fits=count_fits(found.fits, DESIGN),
    )
