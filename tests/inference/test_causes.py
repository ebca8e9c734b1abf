"""Each case is a sound fit to data with one feature. Its draws are then put in an order in which
the chains disagree on one quantity, so that no test waits for the sampler to fail."""

import re
from dataclasses import asdict, replace

import made_up
import numpy as np
import pytest
import xarray as xr
import yaml

import flexfit
from flexfit.config.models import Sampling
from flexfit.inference.causes import cause
from flexfit.inference.convergence import Diagnostics
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import load_model

SHORT = Sampling(draws=300, max_rounds=1)


def altered(fit, posterior=None, diverging=None):
    tree = fit.tree.copy(deep=True)
    if posterior is not None:
        tree["posterior"] = posterior
    statistics = tree["sample_stats"]["diverging"]
    statistics.values[:] = False if diverging is None else diverging.reshape(statistics.shape)
    fit = replace(fit, tree=tree)
    diagnostics = Diagnostics.of(fit, int(statistics.sum()))
    assert diagnostics.misses
    tree.attrs |= asdict(diagnostics) | {"converged": 0}
    return fit


def stuck(fit, values):
    """Each chain keeps to a quarter of these values, and is otherwise well mixed."""
    order = np.random.default_rng(0).permuted(np.argsort(values.ravel()).reshape(4, -1), axis=1)
    chain, draw = np.divmod(order, order.shape[1])
    posterior = fit.tree["posterior"].to_dataset()
    moved = {
        name: (variable.dims, variable.to_numpy()[chain, draw])
        for name, variable in posterior.items()
    }
    return altered(fit, xr.Dataset(moved, posterior.coords))


def advice(text):
    return yaml.safe_load(re.search("`(.*?)`", text)[1])


def fitted(model, trials):
    return fit_hierarchy(made_up.hierarchy(model, trials), SHORT, 1)


def test_a_sound_fit_has_no_cause(twelve):
    assert twelve[1].tree.attrs["cause"] == ""


def test_short_chains_lack_only_draws(twelve):
    attrs = flexfit.fit(twelve[0], "cu", draws=50, max_rounds=1).attrs
    assert attrs["cause"].startswith("Only more draws are lacking")
    longer = Sampling(**advice(attrs["cause"])["sampling"])
    assert fit_hierarchy(twelve[1].hierarchy, longer, 1).converged


def test_guessers_are_blamed_only_if_the_chains_disagree_on_them():
    series = made_up.hierarchy("cu", made_up.learners(12, beta={"mean": 3, "sd": 0.3})).series
    choice = np.r_[made_up.random_series([120]).choice, series.choice[120:]]
    fit = fitted("cu", replace(series, choice=choice, outcome=series.outcome * (choice > 0)))
    text = cause(stuck(fit, fit.draws("eta")[:, 0]))
    assert text.startswith("2 participants choose at random") and "sim0" not in text
    assert load_model(*advice(text)["models"]).guess_share
    assert "at random" not in cause(stuck(fit, fit.draws("alpha")[:, 5]))


def test_a_habit_is_blamed_only_if_the_chains_disagree_on_that_person(twelve):
    series = twelve[1].hierarchy.series
    choice = np.r_[np.where(np.arange(60) % 20, 1, 2), series.choice[60:]].astype(np.int8)
    outcome = np.where(choice == series.choice, series.outcome, -series.outcome)
    fit = fitted("rw", replace(series, choice=choice, outcome=outcome))
    text = cause(stuck(fit, fit.draws("eta")[:, 0]))
    assert text.startswith("1 participant keeps to one option")
    assert "kappa" in load_model(*advice(text)["models"]).free
    assert "one option" not in cause(stuck(fit, fit.draws("eta")[:, 5]))


def test_two_accounts_are_told_from_one(twelve):
    _, fit = twelve
    assert cause(stuck(fit, fit.draws("eta")[:, 3])).startswith("The chains disagree, and no")
    posterior = fit.tree["posterior"].to_dataset().copy(deep=True)
    posterior["eta"].values[0, :, 3] /= 20
    text = cause(altered(fit, posterior))
    assert text.startswith("1 participant has two accounts")
    assert list(advice(text)["parameters"]) == ["eta"]


def test_a_range_that_is_too_narrow_is_blamed_only_if_its_parameter_fails(twelve):
    fit = fitted({"name": "cu", "parameters": {"beta": {"range": [0, 0.8]}}}, twelve[0])
    text = cause(stuck(fit, fit.draws("mu")[:, 1]))
    assert text.startswith("The parameter beta sits at its bound of 0.8")
    assert load_model({"name": "cu"} | advice(text)).parameters["beta"].range[1] > 0.8
    assert "bound" not in cause(stuck(fit, fit.draws("mu")[:, 2]))


def test_parameters_that_trade_off_are_named():
    # With so little learning, values stay near 0 and only eta times beta shows.
    slow = made_up.learners(12, eta={"mean": 0.02, "sd": 0.002}, beta={"mean": 4.5, "sd": 0.1})
    ranges = {"eta": {"range": [0, 0.04]}, "beta": {"range": [0, 40]}}
    fit = fitted({"name": "cu", "parameters": ranges}, slow)
    text = cause(stuck(fit, fit.draws("mu")[:, 0]))
    assert text.startswith("The parameters eta and beta trade off")
    assert len(load_model({"name": "cu"} | advice(text)).free) == 2
    assert "trade off" not in cause(stuck(fit, fit.draws("mu")[:, 2]))


@pytest.mark.parametrize("placed", [True, False])
def test_divergences_are_explained_only_by_where_they_lie(twelve, placed):
    model = {"name": "cu", "parameters": {"beta": {"range": [0, 0.8]}}}
    fit = fit_hierarchy(made_up.hierarchy(model, twelve[0]), Sampling(), 1)
    values = fit.draws("mu")[:, 1, 0] if placed else np.random.default_rng(0).random(fit.n_draws)
    text = cause(altered(fit, diverging=values >= np.sort(values)[-6]))
    assert text.startswith("The parameter beta sits" if placed else "The sampler diverged, and no")
