from dataclasses import replace

import arviz as az
import made_up
import numpy as np
import plain
import pytest
import xarray as xr
from scipy import stats
from scipy.special import logsumexp, ndtr

from flexfit.config.models import Sampling
from flexfit.config.simulation import Simulation
from flexfit.inference import leave_one_out
from flexfit.inference.cohorts import simulate_cohort
from flexfit.inference.hierarchy import Population
from flexfit.inference.integral import integrate
from flexfit.inference.leave_one_out import psis, score_fit
from flexfit.inference.sampler import fit_hierarchy

NO_BIAS = {"name": "cu", "parameters": {"alpha": {"fixed": 0}}}


def test_the_integral_matches_a_grid_even_where_sigma_is_tiny():
    h = made_up.hierarchy(NO_BIAS, made_up.learners(3))
    fit = fit_hierarchy(h, Sampling(draws=250, max_rounds=1), 1)
    population = fit.population(500)
    population.factor[0] = np.diag([1e-3, 1e-3])
    found = integrate(h, population, fit.effects(), 16_000, np.random.default_rng(0))
    z = np.linspace(-5, 5, 61)
    log_weight = np.add.outer(*[stats.norm.logpdf(z) + np.log(z[1] - z[0])] * 2)
    for draw in (0, 1, 200):
        eta, beta = ndtr(
            population.mu[draw, :, None] + np.diag(population.factor[draw])[:, None] * z
        )
        for person, run in enumerate(plain.runs(h.series)):
            grid = [
                [
                    plain.log_likelihood("cu", {"eta": e, "beta": 5 * b, "alpha": 0}, *run)
                    for b in beta
                ]
                for e in eta
            ]
            tolerance = 0.05 if draw else 0.3  # only 16 points come from this narrow draw
            assert found.log_likelihood[person, draw] == pytest.approx(
                logsumexp(grid + log_weight), abs=tolerance
            )


def test_the_integral_holds_in_nine_dimensions():
    group = {"model": "cu", "size": 8, "parameters": made_up.LEARNERS}
    design = {"task": made_up.TASK | {"trials": 40}, "conditions": list("abc"), "groups": [group]}
    trials = simulate_cohort(Simulation.parse(design, "design"))["trials"]
    trials = trials[(trials["participant"] != "sim0001") | (trials["condition"] != "b")]
    h = made_up.hierarchy("cu", trials)
    fit, rng = fit_hierarchy(h, Sampling(draws=250, max_rounds=1), 1), np.random.default_rng(0)
    population = fit.population(500)
    h = h.of_participants(np.arange(2))
    found = integrate(h, population, fit.effects()[:2], leave_one_out.EFFORTS[-1][1], rng)
    assert (found.low_ess > 50).all()
    errors = []
    for draw in range(10, 500, 60):
        one = Population(population.mu[draw], population.slope[draw], population.factor[draw])
        people = one.mu + rng.standard_normal((2, 60_000, 9)) @ one.factor.T
        brute = logsumexp(h.log_likelihood(people), axis=1, b=1 / 60_000)
        errors += list(found.log_likelihood[:, draw] - brute)
    # An ESS of 50 is a standard error of 0.14, and one draw in twenty may have less.
    assert np.median(np.abs(errors)) < 0.1 and abs(np.mean(errors)) < 0.1


def test_importance_sampling_agrees_with_refitting(twelve, monkeypatch):
    _, fit = twelve
    quick = score_fit(fit, Sampling(), 1)
    assert quick["reliable"].all()
    # One effort gives the same k each time, so exactly three people pass the threshold.
    monkeypatch.setattr(leave_one_out, "EFFORTS", leave_one_out.EFFORTS[2:3])
    pareto_k = score_fit(fit, Sampling(), 1)["pareto_k"]
    monkeypatch.setattr(leave_one_out, "MAX_PARETO_K", pareto_k.nlargest(4).min())
    exact = score_fit(fit, Sampling(draws=500), 1)
    assert exact["refitted"].sum() == 3 and exact["reliable"].all()
    assert exact["elpd"].to_numpy() == pytest.approx(quick["elpd"], abs=0.15)
    unmended = score_fit(fit, Sampling(max_refits=0), 1)
    assert (unmended["reliable"] == ~exact["refitted"]).all()


def test_an_outlier_is_refitted():
    trials = made_up.learners(9, beta={"mean": 4, "sd": 0.1}, eta={"mean": 0.3, "sd": 0.02})
    series = made_up.hierarchy("cu", trials).series
    series = replace(
        series,
        choice=np.r_[made_up.random_series([60]).choice | 1, series.choice[60:]].astype(np.int8),
    )
    fit = fit_hierarchy(made_up.hierarchy(NO_BIAS, series), Sampling(), 1)
    outlier = score_fit(fit, Sampling(), 1).iloc[0]
    assert outlier["pareto_k"] > 0.7 and outlier["refitted"]


def loo_of(log_likelihood):
    draws = xr.Dataset(
        {"y": (("chain", "draw", "person"), log_likelihood.T.reshape(4, -1, len(log_likelihood)))}
    )
    return az.loo(
        xr.DataTree.from_dict({"posterior": draws, "log_likelihood": draws}),
        pointwise=True,
        reff=1.0,
    )


def test_scores_match_arviz():
    rng = np.random.default_rng(0)
    draws = rng.normal(-30, 1, (40, 1)) + rng.normal(0, 0.3, (40, 1000))
    assert psis(draws)[0] == pytest.approx(loo_of(draws).elpd_i.to_numpy())
