"""Simulates groups from each fit, fits every model to them, and compares with the truth."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from flexfit.analyses.parameters.estimates import estimate_tables
from flexfit.analyses.recovery import Recoveries
from flexfit.analyses.replicates import (
    Replicate,
    Template,
    count_fits,
    draw_people,
    fit_record,
    with_interval,
)
from flexfit.analyses.section import Run
from flexfit.config.models import Sampling
from flexfit.inference.hierarchy import natural
from flexfit.inference.leave_one_out import score_fit
from flexfit.inference.posterior import Posterior
from flexfit.inference.quantities import population_moments, quantities
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import Model

RECOVERED = 0.7  # the least correlation of participants' estimates with the truth
CONFUSED = 0.2  # the share of a model's data that another may win
TRADE_OFF = 0.4  # the least correlation between two parameters' errors


class Recovered(Replicate):
    population: pd.DataFrame
    people: pd.DataFrame


def replicate(
    source: Posterior,
    template: Template,
    models: list[Model],
    sampling: Sampling,
    rng: np.random.Generator,
) -> Recovered:
    """Simulate a group from one posterior draw of the fitted population, and fit every model."""
    like, drawn = source.hierarchy, source.population()
    one = [int(rng.integers(len(drawn.mu)))]
    population = drawn[one]
    effects = draw_people(population, like.covariates, rng)[0]
    series = template.simulate(like, effects, rng, population.guess_share[0])
    seed = int(rng.integers(2**31))
    records = []
    for model in models:
        fit = fit_hierarchy(replace(like, model=model, series=series), sampling, seed)
        scores = score_fit(fit, sampling, seed)
        records.append(
            fit_record(fit).assign(elpd=scores["elpd"].sum(), reliable=scores["reliable"].all())
        )
        if model.name == like.model.name:
            estimates = estimate_tables(fit)

    by_condition = effects[:, like.cells.T]
    people = pd.DataFrame(
        {
            n: v.ravel()
            for n, v in quantities(like.model, natural(like.model, by_condition)).items()
        },
        pd.MultiIndex.from_product([series.participants, series.conditions]),
    )
    mean = population_moments(like, population, like.covariates)[0]
    keys = ["participant", "condition", "parameter"]
    return Recovered(
        fits=pd.concat(records),
        population=estimates.group_parameters.assign(true=lambda table: mean.ravel()[table.index]),
        people=estimates.by_condition().join(people.stack().rename("true"), on=keys),
    )


def compute(run: Run) -> Recoveries:
    """From replicates labelled with their `group` and generating `model`."""
    found = run.replicates(Recovered)
    people, population = (
        table.assign(
            error=table["mean"] - table["true"],
            covered=table["true"].between(table["hdi_low"], table["hdi_high"]),
        )
        for table in (found.people, found.population)
    )
    keys = ["group", "model", "parameter"]
    # Within replicates, so that differences between simulated populations do not flatter it.
    within = people.groupby([*keys, "replicate"], sort=False)
    correlation = within.apply(lambda rows: rows["true"].corr(rows["mean"])).groupby(keys).mean()
    parameters = people.groupby(keys, sort=False).agg(
        bias=("error", "mean"), coverage=("covered", "mean")
    )
    parameters.insert(0, "correlation", correlation)
    recovered = (parameters["correlation"] >= RECOVERED).astype(object)
    by_group = population.groupby(keys, sort=False).agg(
        population_bias=("error", "mean"), population_coverage=("covered", "mean")
    )
    # People have no share of guesses, so only the population's columns are filled in for it.
    parameters = parameters.join(by_group, how="right").assign(recovered=recovered)
    cell = ["group", "model", "fitted"]
    unreliable = found.fits.assign(unreliable_scores=~found.fits["reliable"]).groupby(cell)
    return Recoveries(
        recovery_parameters=parameters.reset_index(),
        recovery_trade_offs=_trade_offs(people),
        recovery_models=_confusion(found.fits),
        recovery_fits=count_fits(found.fits, cell).join(
            unreliable["unreliable_scores"].sum(), on=cell
        ),
        recovery_estimates=people[[*keys, "replicate", "true", "mean"]],
    )


def _trade_offs(people: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (group, model), table in people.groupby(["group", "model"], sort=False):
        unit = ["replicate", "participant", "condition"]
        errors = table.pivot(index=unit, columns="parameter", values="error").corr()
        rows += [
            (group, model, a, b, errors.loc[a, b])
            for a, b in combinations(table["parameter"].unique(), 2)
        ]
    table = pd.DataFrame(
        rows, columns=["group", "model", "parameter", "other", "error_correlation"]
    )
    return table.assign(trades_off=table["error_correlation"].abs() >= TRADE_OFF)


def _confusion(fits: pd.DataFrame) -> pd.DataFrame:
    """P(best | generating), and its inverse when all models are equally likely beforehand."""
    top = fits.groupby(["group", "model", "replicate"])["elpd"].transform("max")
    table = (
        fits.assign(best=fits["elpd"] == top)
        .groupby(["group", "model", "fitted"], sort=False, as_index=False)
        .agg(wins=("best", "sum"), replicates=("best", "size"))
    )
    table["all_wins"] = table.groupby(["group", "fitted"])["wins"].transform("sum")
    table = with_interval(table, "wins", "replicates", "share")
    table = with_interval(table, "wins", "all_wins", "inverse")
    confused = (table["model"] != table["fitted"]) & (table["share"] >= CONFUSED)
    return table.drop(columns="all_wins").assign(confused=confused)
