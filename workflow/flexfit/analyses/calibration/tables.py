"""Simulation-based calibration (Talts et al. 2018): with the truth drawn from the prior, its
rank among the posterior draws is uniform if the computation is right."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import eval_sh_legendre

from flexfit.analyses.calibration import DRAWS, CalibrationTests
from flexfit.analyses.replicates import (
    Replicate,
    Template,
    count_fits,
    draw_people,
    fit_record,
)
from flexfit.analyses.section import Run
from flexfit.config.models import Sampling
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import Model

ORDER = 4  # of the smooth test: shift, spread, skew and tails


class Ranked(Replicate):
    ranks: pd.DataFrame


def compute(run: Run) -> CalibrationTests:
    return summarise_calibration(run.replicates(Ranked))


def replicate(
    model: Model, source: Model, template: Template, sampling: Sampling, rng: np.random.Generator
) -> Ranked:
    """`source` makes the choices. It is `model` itself, unless a failure is being shown."""
    like = template.hierarchy(model)
    population = like.draw_prior(1, rng)
    effects = draw_people(population, like.covariates, rng)[0]
    series = template.simulate(replace(like, model=source), effects, rng, population.guess_share[0])
    hierarchy = replace(like, series=series)
    fit = fit_hierarchy(hierarchy, sampling, int(rng.integers(2**31)))
    truth = _test_quantities(hierarchy, population, effects[:, None])
    draws = _test_quantities(hierarchy, fit.population(DRAWS), fit.effects(DRAWS))
    ranks = (draws < truth.iloc[0]).sum().rename_axis("quantity").reset_index(name="rank")
    return Ranked(fits=fit_record(fit), ranks=ranks.assign(converged=fit.converged))


def _test_quantities(
    hierarchy: Hierarchy, population: Population, effects: NDArray
) -> pd.DataFrame:
    """The log-likelihood is among them because it alone notices a fit that ignores the data."""
    names = [" ".join(label).strip() for label in hierarchy.effect_labels]
    levels = {
        "mu": population.mu,
        "sigma": population.sigma,
        "first person": effects[0],
    } | {
        f"slope of {name}": population.slope[..., column]
        for column, name in enumerate(hierarchy.covariate_names)
    }
    columns = {
        f"{level}: {name}": column
        for level, values in levels.items()
        for name, column in zip(names, values.T, strict=True)
    }
    if "guess_share" in hierarchy.model.quantities:
        columns["guess_share"] = population.guess_share
    return pd.DataFrame(
        columns
        | {"log-likelihood": hierarchy.log_likelihood(effects, population.guess_share).sum(axis=0)}
    )


def uniformity(ranks: NDArray) -> float:
    """The p value of Neyman's smooth test."""
    degrees = np.arange(1, ORDER + 1)[:, None]
    terms = eval_sh_legendre(degrees, (ranks + 0.5) / (DRAWS + 1)) * np.sqrt(2 * degrees + 1)
    return float(stats.chi2.sf(len(ranks) * np.sum(terms.mean(axis=1) ** 2), ORDER))


def summarise_calibration(found: Ranked) -> CalibrationTests:
    """Unconverged replicates are counted, and their ranks stay in the test."""
    ranks = found.ranks.groupby(["model", "quantity"], sort=False, as_index=False)["rank"]
    tests = ranks.agg(replicates="size", p=lambda rank: uniformity(rank.to_numpy()))
    tests["p_bonferroni"] = (tests["p"] * tests.groupby("model")["p"].transform("size")).clip(
        upper=1
    )
    return CalibrationTests(
        calibration_tests=tests.assign(uniform=tests["p_bonferroni"] >= 0.05),
        calibration_ranks=found.ranks,
        calibration_fits=count_fits(found.fits, ["model"]),
    )
