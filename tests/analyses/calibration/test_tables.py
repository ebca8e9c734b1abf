from unittest.mock import Mock

import numpy as np
import pandas as pd
import plain
from made_up import TASK
from scipy import stats
from scipy.special import ndtr, ndtri

from flexfit.analyses.calibration import DRAWS
from flexfit.analyses.calibration import tables as calibration
from flexfit.analyses.calibration.tables import Ranked, summarise_calibration, uniformity
from flexfit.analyses.replicates import Template
from flexfit.config.models import Sampling
from flexfit.config.task import TaskDesign
from flexfit.models.cards import load_model


def exact_quantiles(series, mu, sigma):
    """Where these values lie in the posterior of CU without a bias, by quadrature.

    In the order mu of eta and beta, then sigma of each.
    """
    mu_edges, sigma_edges = np.linspace(-4, 4, 65), np.linspace(0.5, 1, 31)
    mus, sigmas = mu_edges[1:] - 1 / 16, ndtri(sigma_edges[1:] - 1 / 120)
    x = np.linspace(-5, 5, 161)
    edges = np.r_[-np.inf, x[1:] - 1 / 32, np.inf]
    mass = np.diff(ndtr((edges - mus[:, None, None]) / sigmas[:, None])).reshape(-1, len(x))
    mass[mass < 1e-30] = 0  # denormal numbers are slow
    prior = stats.norm.pdf(mus).repeat(len(sigmas))
    posterior = np.outer(prior, prior)
    eta, beta = ndtr(x)[:, None], 5 * ndtr(x)
    for choices, outcomes in plain.runs(series):
        gap, log_likelihood = 0 * eta, 0
        for choice, outcome in zip(choices, outcomes, strict=True):
            log_likelihood = log_likelihood - np.logaddexp(0, -choice * beta * gap)
            gap = gap + eta * (2 * choice * outcome - gap)
        posterior *= mass @ np.exp((log_likelihood - log_likelihood.max()).clip(-40)) @ mass.T
    posterior = posterior.reshape(2 * [len(mus), len(sigmas)]) / posterior.sum()
    points = zip([*mu, *ndtr(sigma)], [mu_edges] * 2 + [sigma_edges] * 2, (0, 2, 1, 3), strict=True)
    return [
        np.interp(value, grid, np.r_[0, np.einsum(posterior, range(4), [axis]).cumsum()])
        for value, grid, axis in points
    ]


def test_ranks_are_those_of_the_exact_posterior(monkeypatch):
    # Sharper than a test of uniformity, which also fails for one set of replicates in twenty.
    model = load_model({"name": "cu", "parameters": {"alpha": {"fixed": 0}}})
    template, ranks, exact = Template.planned(TaskDesign(**TASK), 6), [], []
    monkeypatch.setattr(
        calibration, "_test_quantities", spy := Mock(wraps=calibration._test_quantities)
    )
    for rng in np.random.default_rng(0).spawn(10):
        found = calibration.replicate(model, model, template, Sampling(draws=500), rng)
        hierarchy, truth, _ = spy.call_args_list[-2].args
        ranks += list(found.ranks["rank"][:4])
        sigma = np.abs(np.diag(truth.factor[0]))
        exact += exact_quantiles(hierarchy.series, truth.mu[0], sigma)
    expected = DRAWS * np.array(exact)
    z = (ranks - expected) / np.sqrt(expected * (1 - expected / DRAWS) + 0.5)
    assert np.abs(z).max() < 4.5 and np.mean(z**2) < 2


def test_only_uneven_ranks_fail():
    even = np.arange(DRAWS + 1)
    ranks = pd.concat(
        pd.DataFrame({"model": model, "quantity": "mu", "rank": rank})
        for model, rank in {"right": even, "wrong": even // 2}.items()
    )
    fits = ranks.assign(converged=True, cpu_seconds=0, sampler_seconds=0)
    tests = summarise_calibration(Ranked(ranks=ranks, fits=fits)).calibration_tests
    assert list(tests["uniform"]) == [True, False]


def test_the_uniformity_test_has_its_stated_size():
    ranks = np.random.default_rng(0).integers(0, DRAWS + 1, (2000, 200))
    assert stats.kstest([uniformity(row) for row in ranks], "uniform").pvalue > 0.01
    assert uniformity(ranks[0].clip(10, DRAWS - 10) // 2 + 25) < 1e-6
