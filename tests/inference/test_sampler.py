import re
from dataclasses import replace
from pathlib import Path

import arviz as az
import made_up
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import ndtr

import flexfit
from flexfit.analyses.parameters.estimates import estimate_tables, slope_table
from flexfit.analyses.replicates import Template
from flexfit.config.models import Sampling
from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.inference import convergence, sampler
from flexfit.inference.chains import Runner
from flexfit.inference.convergence import Diagnostics
from flexfit.inference.density import Guide
from flexfit.inference.guides import first_guess, learn_guide
from flexfit.inference.hierarchy import Population, natural
from flexfit.inference.posterior import Posterior
from flexfit.inference.quantities import population_moments
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import load_model


def assert_same_posterior(*fits):
    for name in ("mu", "sigma", *fits[0].hierarchy.model.free):
        draws = [
            np.moveaxis(fit.tree["posterior"][name].to_numpy().astype(float), -1, 0) for fit in fits
        ]
        for method, statistic in {"mean": np.mean, "sd": np.std}.items():
            error = np.hypot(*(array_stats.mcse(d, method=method) for d in draws))
            assert (
                np.abs(np.subtract(*(statistic(d, axis=(1, 2)) for d in draws))) < 4.5 * error
            ).all()


@pytest.mark.parametrize("model", ["cu", "rp"])  # R-P is misspecified for these ten CU learners
def test_neither_the_guide_nor_a_limit_changes_the_posterior(model, monkeypatch):
    h = made_up.hierarchy(model, made_up.learners(10, seed=2))
    guided = fit_hierarchy(h, Sampling(), 1)
    assert guided.converged

    def plain(hierarchy, states, rough):
        zeros = np.zeros((h.n_people, h.n_effects))
        size, nothing = h.places.size, np.zeros((*zeros.shape, h.n_effects))
        return Guide(np.zeros(size), 0.3 * np.eye(size), zeros, nothing, zeros + 1, zeros + 1e300)

    def limited(hierarchy, states, rough):
        guide = learn_guide(hierarchy, states, rough=True)
        return replace(guide, limit=guide.limit / 3)

    for other in (plain, limited):
        monkeypatch.setattr(sampler, "learn_guide", other)
        assert_same_posterior(guided, fit_hierarchy(h, Sampling(max_rounds=1), 2))


def test_the_first_guess_is_near_the_population_of_a_large_group():
    h = made_up.hierarchy("cu", made_up.learners(500, beta={"mean": 1, "sd": 0.3}))
    mu, sigma = first_guess(h, 10, np.random.default_rng(0)).population.mean(axis=0)[[1, 4]]
    assert 5 * ndtr(mu / np.hypot(1, sigma)) == pytest.approx(1, abs=0.3)


def test_the_draws_do_not_depend_on_the_cores(twelve):
    trials, fit = twelve
    assert flexfit.fit(trials, "cu", seed=1, cores=2)["posterior"].equals(fit.tree["posterior"])
    assert not flexfit.fit(trials, "cu", seed=2)["posterior"].equals(fit.tree["posterior"])


def test_a_stored_fit_opens_in_arviz_with_the_same_diagnostics(twelve, tmp_path):
    _, fit = twelve
    fit.save(tmp_path / "fit.nc")
    tree = az.from_netcdf(tmp_path / "fit.nc")
    assert list(tree["posterior"]["participant"]) == fit.hierarchy.series.participants
    summary = az.summary(tree, var_names=["mu", "sigma", "population_mean"], round_to="none")
    assert tree.attrs["max_rhat"] == pytest.approx(summary["r_hat"].max())
    assert tree.attrs["min_ess_bulk"] == pytest.approx(summary["ess_bulk"].min())
    assert Posterior.load(tmp_path / "fit.nc", fit.hierarchy).tree.identical(fit.tree)


def test_short_chains_are_extended_and_long_ones_thinned(twelve, monkeypatch):
    monkeypatch.setattr(sampler, "MOST_KEPT", 200)
    fit = fit_hierarchy(twelve[1].hierarchy, Sampling(draws=50, max_rounds=4), 1)
    attrs = fit.tree.attrs
    assert attrs["rounds"] > 1 and attrs["iterations"] == 50 * 2 ** (attrs["rounds"] - 1)
    assert fit.n_draws == 4 * min(200, attrs["iterations"])


def test_divergences_lead_to_shorter_steps_within_the_bound(twelve, monkeypatch):
    monkeypatch.setattr(sampler, "ADAPT_DELTA", 0.1)
    stopped = fit_hierarchy(twelve[1].hierarchy, Sampling(max_rounds=1), 1)
    assert not stopped.converged and "divergent" in stopped.tree.attrs["misses"]
    mended = fit_hierarchy(twelve[1].hierarchy, Sampling(), 1)
    assert mended.converged and mended.tree.attrs["restarted_chains"]
    assert not mended.tree["sample_stats"]["diverging"].any()


def test_a_divergent_chain_spares_the_others_whatever_the_cores(twelve, monkeypatch):
    h, run = twelve[1].hierarchy, Runner.run
    sampling = Sampling(draws=250, max_rounds=2)
    undisturbed = fit_hierarchy(h, Sampling(draws=250, max_rounds=1), 1).tree["posterior"]["mu"]
    marked = undisturbed[2, -1, 0].item()

    def diverging_once(self, *arguments):
        stretch = run(self, *arguments)
        stretch.statistics["diverging"][-1] = stretch.states.population[-1, 0] == marked
        return stretch

    monkeypatch.setattr(Runner, "run", diverging_once)
    one, four = (fit_hierarchy(h, sampling, 1, threads) for threads in (1, 4))
    kept = (one.tree["posterior"]["mu"] == undisturbed).all(["draw", "parameter"])
    assert list(kept) == [True, True, False, True] and one.tree.attrs["restarted_chains"] == 1
    assert one.tree["posterior"].equals(four.tree["posterior"])


def test_sampling_stops_when_more_would_not_help(twelve, monkeypatch):
    monkeypatch.setattr(convergence, "MIN_ESS", 1e6)
    attrs = fit_hierarchy(twelve[1].hierarchy, Sampling(draws=250), 1).tree.attrs
    assert not attrs["converged"] and attrs["iterations"] == 500


def test_a_long_fit_tells_how_long_is_left(twelve, monkeypatch):
    monkeypatch.setattr(sampler, "SECONDS_BETWEEN_NEWS", 0)
    fit_hierarchy(twelve[1].hierarchy, Sampling(draws=500, max_rounds=1), 1, 1, (told := []).append)
    assert any(re.fullmatch(r"draw 250 of 500; about \d+ s left.*", line) for line in told)


def test_tree_depth_and_energy_are_checked(twelve, monkeypatch):
    fit = twelve[1]
    assert fit.tree.attrs["min_ebfmi"] == pytest.approx(
        float(az.bfmi(fit.tree)["energy"].min()), rel=0.01
    )
    assert fit.tree.attrs["share_at_max_depth"] == 0
    for module in (sampler, convergence):
        monkeypatch.setattr(module, "MAX_DEPTH", 2)
    capped = fit_hierarchy(fit.hierarchy, Sampling(draws=100, max_rounds=1), 1)
    assert capped.tree.attrs["share_at_max_depth"] > 0.9


def test_the_worst_participant_is_the_one_that_arviz_finds():
    fit = fit_hierarchy(
        made_up.hierarchy("cu", made_up.learners(60)), Sampling(draws=60, max_rounds=1), 1
    )
    rhats = az.rhat(fit.tree, var_names=["eta", "beta", "alpha"]).to_dataset().to_dataarray()
    assert fit.tree.attrs["max_participant_rhat"] == pytest.approx(float(rhats.max()))


@pytest.mark.parametrize(
    "miss",
    [
        {"max_rhat": 1.011},
        {"max_rhat": np.nan},
        {"min_ess_bulk": 399},
        {"min_ess_tail": 399},
        {"max_participant_rhat": 1.051},
        {"divergences": 1},
    ],
)
def test_each_part_of_the_standard_counts(miss):
    borderline = Diagnostics(1.01, 400, 400, 1.05, 0)
    assert not borderline.misses and len(replace(borderline, **miss).misses) == 1


def test_population_means_and_sds_match_a_large_sample():
    model, rng = load_model("ewa"), np.random.default_rng(0)
    mu, sigma, slope = (
        np.array([-0.5, 0.2, -0.8, 0]),
        np.array([1.2, 0.4, 0.6, 0.1]),
        np.array([[0.5], [0], [-0.4], [0]]),
    )
    covariates = rng.normal(0.5, 1, (40, 1))
    mean, sd = population_moments(
        model, Population(mu[None], slope[None], np.diag(sigma)[None], np.zeros(1)), covariates
    )
    people = natural(
        model,
        mu
        + covariates.repeat(10_000, axis=0) @ slope.T
        + sigma * rng.standard_normal((400_000, 4)),
    )
    people = np.c_[people, people[:, 2] * (1 - people[:, 0])]
    assert mean.ravel() == pytest.approx(people.mean(axis=0), abs=0.01)
    assert sd.ravel() == pytest.approx(people.std(axis=0), rel=0.05)


def test_slopes_and_reliability_are_recovered():
    rng, people = np.random.default_rng(5), 50
    task = TaskDesign(trials=100, reversals_after=[20, 40, 60, 80])
    runs = Trials.planned([f"{i:05}" for i in range(people)], ["one", "two"])
    template, score = Template(runs, task), rng.standard_normal((people, 1))
    like = replace(
        template.hierarchy(load_model({"name": "cu", "parameters": {"alpha": {"fixed": 0}}})),
        covariates=score,
        covariate_names=("score",),
    )
    beta = 0.6 * rng.multivariate_normal([0, 0], [[1, 0.8], [0.8, 1]], people)
    effects = np.c_[-0.5 + 0.4 * score + 0.2 * rng.standard_normal((people, 2)), beta - 0.3]
    fit = fit_hierarchy(
        replace(like, series=template.simulate(like, effects, rng)), Sampling(draws=400), 1
    )
    slopes, tables = slope_table(fit).set_index("parameter"), estimate_tables(fit)
    assert abs(slopes["mean"]["eta"] - 0.4) < 3 * slopes["sd"]["eta"] < 0.25
    reliability = tables.reliability.set_index("parameter").loc["beta"]
    assert abs(reliability["mean"] - np.corrcoef(beta.T)[0, 1]) < 3 * reliability["sd"] < 0.4
    estimates = tables.participant_parameters.query("parameter == 'beta'")["mean"]
    assert np.corrcoef(estimates, 5 * ndtr(effects[:, 2:]).ravel())[0, 1] > 0.8


def test_flags_name_an_unidentified_parameter_and_a_pile_up():
    trials = made_up.learners(8, beta={"mean": 4.5, "sd": 0.2})
    narrow = {
        "name": "cu",
        "parameters": {"beta": {"range": [0, 0.8]}, "alpha": {"range": [-0.001, 0.001]}},
    }
    fit = fit_hierarchy(made_up.hierarchy(narrow, trials), Sampling(draws=300, max_rounds=1), 1)
    flags = estimate_tables(fit).parameter_flags
    assert {("beta", "piled up at a bound"), ("alpha", "prior dominates")} <= set(
        zip(flags["parameter"], flags["flag"], strict=True)
    )
    assert not ((flags["parameter"] == "eta") & (flags["flag"] == "prior dominates")).any()


def test_a_fit_stored_in_format_1_opens():
    stored = flexfit.open_results(Path(__file__).parent / "stored" / "format1")
    posterior = stored.fits["all.cu"]["posterior"]
    assert stored.fits["all.cu"].attrs["format_version"] == 1
    table = stored.tables["group_parameters"]
    assert posterior["population_mean"].mean(["chain", "draw"]).to_numpy() == pytest.approx(
        table["mean"]
    )
    assert posterior["eta"].shape == (4, 50, 3)
