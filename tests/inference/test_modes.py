"""A posterior with two modes for each participant, against exact quadrature."""

import made_up
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import ndtr

import flexfit
from flexfit.config.models import Sampling
from flexfit.inference import sampler
from flexfit.inference.density import States
from flexfit.inference.modes import Jumps, find_modes, scattered

# The learning rate is a square, so either sign of its root explains a record equally well.
# The tight prior on mu keeps the modes with the participants, rather than with the whole group.
CARD = """\
label: Mirror
title: counterfactual update with a squared rate
parameters:
  root: {symbol: r, meaning: root of the rate, range: [-1, 1], mu_location: 0.1, mu_scale: 0.1}
  beta: {fixed: 3}
  alpha: {fixed: 0}
state: {V: 0}
value: V
update: V += root ** 2 * ((outcome if chosen else -outcome) - V)
"""


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    (card := tmp_path_factory.mktemp("card") / "mirror.yaml").write_text(CARD)
    people = made_up.LEARNERS | {"beta": {"mean": 3, "sd": 0.01}}
    trials = flexfit.simulate("cu", people, 3, made_up.TASK)
    return made_up.hierarchy({"name": "mirror", "card": card}, trials)


def test_both_modes_get_their_exact_share(mirrored):
    edges = np.linspace(-5, 5, 2001)
    x, mu, sigma = edges[1:] - 0.0025, np.linspace(-0.5, 0.7, 61), np.arange(0.01, 4.5, 0.02)
    log_likelihood = mirrored.log_likelihood(np.tile(x[:, None], (3, 1, 1)))
    likelihood = np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
    both, positive = np.zeros((2, len(mu), len(sigma), 3))
    for row, centre in enumerate(mu):
        mass = np.diff(ndtr((edges - centre) / sigma[:, None]))
        both[row], positive[row] = mass @ likelihood.T, mass @ (likelihood * (x > 0)).T
    posterior = np.outer(stats.norm.pdf(mu, 0.1, 0.1), stats.norm.pdf(sigma)) * both.prod(axis=-1)
    posterior /= posterior.sum()
    shares = np.tensordot(posterior, positive / both.clip(1e-300), 2)
    exact = [posterior.sum(axis=1) @ mu, posterior.sum(axis=0) @ sigma, *shares]
    assert shares.max() < 0.8  # so a sampler that stays in one mode is far off

    fit = sampler.fit_hierarchy(mirrored, Sampling(draws=500, max_rounds=1), 1)
    assert fit.tree.attrs["divided_participants"] == 3
    tree = fit.tree["posterior"]
    draws = np.moveaxis(np.dstack([tree["mu"], tree["sigma"], tree["root"] > 0]), -1, 0)
    error = array_stats.mcse(draws)
    assert (np.abs(draws.mean(axis=(1, 2)) - exact) < 4 * error).all() and error[2:].max() < 0.08


def test_a_jump_leaves_a_participants_posterior_as_it_is():
    # With correlated conditions and few candidates, where a wrong weight would show most.
    series = made_up.random_series([25, 25], [0, 0], [0, 1])
    fixed = {"name": "cu", "parameters": {"eta": {"fixed": 0.4}, "alpha": {"fixed": 0}}}
    copies = 3000
    h = made_up.hierarchy(fixed, series)
    vector, rng = np.array([-0.5, 0, 1, 1.3, 0.8]), np.random.default_rng(0)
    population = h.unpack(vector)
    prior = population.mu + rng.standard_normal((400_000, 2)) @ population.factor.T
    weights = np.exp(h.log_likelihood(prior[None])[0])
    exact = rng.choice(prior, 100_000, p=weights / weights.sum())

    many = made_up.random_series([25] * 2 * copies, np.arange(2 * copies) // 2, [0, 1] * copies)
    many.choice[:], many.outcome[:] = (
        np.tile(series.choice, copies),
        np.tile(series.outcome, copies),
    )
    h = made_up.hierarchy(fixed, many)
    modes = find_modes(h, population, scattered(h, population, 2, rng))
    seen = States(np.tile(vector, (20, 1)), rng.normal(-1, 0.5, (20, copies, 2)))
    jump, state = Jumps(h, modes, seen, np.arange(copies), 5), seen[:1]
    for _ in range(25):
        state = jump(state, rng)
    for view in ([1, 0], [0, 1], [1, -1]):
        assert stats.ks_2samp(state.effects[0] @ view, exact @ view).pvalue > 0.001
