"""Simulates from the priors, and power-scales them."""

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import softmax

from flexfit.analyses.parameters.contrasts import Estimand
from flexfit.analyses.parameters.tables import estimands
from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.replicates import Template, draw_people
from flexfit.analyses.section import Run
from flexfit.analyses.summaries import summarise
from flexfit.inference.hierarchy import series_values
from flexfit.models.cards import Model
from flexfit.models.free_play import play

POPULATIONS = 500
MOST_PEOPLE = 50
POWER = 1.01  # the prior is raised to this and to its inverse
SENSITIVE = 0.05  # the threshold of Kallioinen et al. 2023


def compute(run: Run) -> PriorChecks:
    analysis, config = run.study.main, run.study.config
    template = Template(analysis.trials(), config.task, analysis.covariates)
    rng = np.random.default_rng(config.seed)
    predictive = [prior_predictive(model, template, rng) for model in analysis.models.values()]
    sensitivity = prior_sensitivity(estimands(analysis, run.fits()))
    tables = PriorChecks(prior_predictive=pd.concat(predictive), prior_sensitivity=sensitivity)
    return tables.map(analysis.tidy)


def prior_predictive(model: Model, template: Template, rng: np.random.Generator) -> pd.DataFrame:
    """Group means of the measures when the population is drawn from the prior."""
    real = template.task.measure(template.trials)
    template = template.resized(min(MOST_PEOPLE, len(template.trials.participants)))
    like = template.hierarchy(model)
    population = like.draw_prior(POPULATIONS, rng)
    effects = draw_people(population, like.covariates, rng)
    guesses = rng.random((len(like.series.length), POPULATIONS)) < population.guess_share
    values = series_values(model, like.series, effects.swapaxes(0, 1), guesses)
    simulated = template.task.measure(play(model, template.task.schedule(), values, rng))
    names = [
        n for n in real if n in simulated and n != "error_rate" and not np.isnan(real[n]).all()
    ]
    means = np.transpose([np.nanmean(simulated[name], axis=1) for name in names])
    means = means[~np.isnan(means).any(axis=1)]  # as where nobody in a group reached a criterion
    table = pd.DataFrame({"model": model.name, "measure": names})
    return table.assign(observed=[np.nanmean(real[name]) for name in names], **summarise(means))


def prior_sensitivity(found: list[Estimand]) -> pd.DataFrame:
    """How far each posterior moves when the group-level priors are power-scaled."""
    rows = []
    for each in found:
        log_prior = sum(fit.log_prior(len(each.draws)) for fit in each.fits)
        powers = 1 / POWER, POWER
        scaled = (array_stats.power_scale_lw(log_prior, p, prob=0.95)[0] for p in powers)
        lower, upper = (softmax(log_weights)[None] for log_weights in scaled)
        moved = float(array_stats.power_scale_sense(each.draws[None], lower, upper, *powers))
        checks = {"sensitivity": moved, "sensitive": moved > SENSITIVE, "converged": each.converged}
        rows.append(each.labels | checks)
    return pd.DataFrame(rows)
