"""Simulates from the priors, and power-scales them."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from flexfit.analyses.design import Comparison
from flexfit.analyses.parameters.contrasts import Populations, each_model
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.replicates import Template, draw_people
from flexfit.analyses.section import Run
from flexfit.analyses.summaries import summarise
from flexfit.inference.hierarchy import series_values
from flexfit.inference.posterior import Posterior
from flexfit.models.cards import Model
from flexfit.models.free_play import play

POPULATIONS = 500
MOST_PEOPLE = 50
POWER = 1.01  # the prior is raised to this and to its inverse
SENSITIVE = 0.05  # the threshold of Kallioinen et al. 2023


def compute(run: Run) -> PriorChecks:
    analysis, config = run.study.main, run.study.config
    template, rng = Template(analysis.trials(), config.task), np.random.default_rng(config.seed)
    predictive = [prior_predictive(model, template, rng) for model in analysis.models.values()]
    sensitivity = [prior_sensitivity(p, analysis.comparisons) for p in each_model(run.fits())]
    return PriorChecks(
        prior_predictive=pd.concat(predictive), prior_sensitivity=pd.concat(sensitivity)
    ).map(analysis.tidy)


def prior_predictive(model: Model, template: Template, rng: np.random.Generator) -> pd.DataFrame:
    """Group means of the measures when the population is drawn from the prior."""
    real = template.measure(template.trials)
    template = template.resized(min(MOST_PEOPLE, len(template.trials.participants)))
    like = template.hierarchy(model)
    population = like.draw_prior(POPULATIONS, rng)
    effects = draw_people(population, like.covariates, rng)
    guesses = rng.random((len(like.series.length), POPULATIONS)) < population.guess_share
    values = series_values(model, like.series, effects.swapaxes(0, 1), guesses)
    simulated = template.measure(play(model, template.schedule(), values, rng))
    names = [
        n for n in real if n in simulated and n != "error_rate" and not np.isnan(real[n]).all()
    ]
    means = np.transpose([np.nanmean(simulated[name], axis=1) for name in names])
    table = pd.DataFrame({"model": model.name, "measure": names})
    return table.assign(observed=[np.nanmean(real[name]) for name in names], **summarise(means))


def _log_prior(fit: Posterior, count: int) -> np.ndarray:
    # The correlations' prior is uniform, so no power of it matters.
    location, scale = fit.hierarchy.priors[0].T
    names = [name for name in ("mu", "sigma", "slope") if name in fit.tree["posterior"]]
    normal = np.hstack([fit.draws(name, count).reshape(count, -1) for name in names])
    log_prior = -0.5 * np.square((normal - location) / scale).sum(axis=1)
    if (share := fit.hierarchy.model.guess_share) and not share.fixed:
        log_prior += stats.beta.logpdf(fit.population(count).guess_share, *share.prior)
    return log_prior


def prior_sensitivity(populations: Populations, comparisons: list[Comparison]) -> pd.DataFrame:
    """How far each contrast's posterior moves when the group-level priors are power-scaled."""
    tables = []
    for comparison, names, difference, _ in populations.differences(comparisons):
        fits = [populations.fits[group] for group in comparison.groups]
        log_prior = sum(_log_prior(fit, populations.n_draws) for fit in fits)
        weaker, stronger = (
            np.exp(array_stats.power_scale_lw(log_prior, alpha=power))
            for power in (1 / POWER, POWER)
        )
        sensitivity = [
            float(
                array_stats.power_scale_sense(
                    d[None], weaker[None], stronger[None], 1 / POWER, POWER
                )
            )
            for d in difference.T
        ]
        columns = {
            "contrast": comparison.name,
            "condition": comparison.condition,
            "model": populations.model.name,
            "parameter": names,
            "sensitivity": sensitivity,
            "sensitive": np.array(sensitivity) > SENSITIVE,
            "converged": all(fit.converged for fit in fits),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
