import re
from dataclasses import replace

import arviz as az
import made_up
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.special import ndtr

import flexfit
from flexfit.config.models import Sampling
from flexfit.inference import convergence, sampler
from flexfit.inference.chains import Runner
from flexfit.inference.convergence import Diagnostics
from flexfit.inference.density import Guide
from flexfit.inference.guides import first_guess, learn_guide
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import fit_hierarchy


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
