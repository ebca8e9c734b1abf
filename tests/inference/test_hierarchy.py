import made_up
import numpy as np
import pytest
from designs import BY_BLOCK, crossed_series
from scipy import stats

from flexfit.errors import FlexfitError
from flexfit.inference.hierarchy import Population, natural, series_values
from flexfit.inference.quantities import population_moments
from flexfit.models.play import replay


def test_each_parameter_has_an_effect_for_each_of_its_own_levels():
    h = made_up.hierarchy(BY_BLOCK, crossed_series())
    assert h.cells.tolist() == [[0, 0, 1, 1], [2, 3, 2, 3], [4, 4, 4, 4], [5, 6, 7, 8]]
    assert h.effect_labels[1:6] == [
        ("eta_rew", "volatile"),
        ("eta_pun", "gain"),
        ("eta_pun", "loss"),
        ("beta", ""),
        ("alpha", "stable/gain"),
    ]
    assert h.levels("eta_difference") == h.series.conditions


def test_a_design_names_only_condition_columns():
    model = {"name": "cu", "parameters": {"eta": {"by": "blok"}}}
    with pytest.raises(FlexfitError, match=r"eta varies by 'blok'.*Did you mean 'block'"):
        _ = made_up.hierarchy(model, crossed_series()).cells


def test_the_prior_of_each_parameters_correlations_is_uniform():
    h = made_up.hierarchy(BY_BLOCK, crossed_series())
    drawn = h.draw_prior(20_000, np.random.default_rng(0))
    correlation = drawn.covariance / (drawn.sigma[:, None] * drawn.sigma[:, :, None])
    for pair, size in {(1, 0): 2, (3, 2): 2, (6, 5): 4, (8, 5): 4, (8, 7): 4}.items():
        margin = stats.beta(size / 2, size / 2, -1, 2)  # of a uniform correlation matrix
        assert stats.kstest(correlation[:, *pair], margin.cdf).statistic < 0.015
    assert not correlation[:, 2:, :2].any()


@pytest.mark.parametrize("carried", [False, True])
def test_replay_and_the_likelihood_give_each_trial_the_same_parameters(carried):
    h = made_up.hierarchy(BY_BLOCK, crossed_series(carried))
    effects = np.random.default_rng(1).standard_normal((h.n_people, 2, h.n_effects))
    total = np.zeros(2)
    for trials, chances, _ in replay(h.model, h.series, series_values(h.model, h.series, effects)):
        choice = h.series.choice[trials]
        total += np.log(chances[choice - 1, range(len(trials))])[choice > 0].sum(axis=0)
    assert total == pytest.approx(h.log_likelihood(effects).sum(axis=0))


def test_population_means_and_sds_match_a_large_sample():
    h, rng = made_up.hierarchy("ewa", made_up.random_series([5])), np.random.default_rng(0)
    mu, sigma, slope = (
        np.array([-0.5, 0.2, -0.8, 0]),
        np.array([1.2, 0.4, 0.6, 0.1]),
        np.array([[0.5], [0], [-0.4], [0]]),
    )
    covariates = rng.normal(0.5, 1, (40, 1))
    mean, sd = population_moments(
        h, Population(mu[None], slope[None], np.diag(sigma)[None], np.zeros(1)), covariates
    )
    people = natural(
        h.model,
        mu
        + covariates.repeat(10_000, axis=0) @ slope.T
        + sigma * rng.standard_normal((400_000, 4)),
    )
    people = np.c_[people, people[:, 2] * (1 - people[:, 0])]
    assert mean.ravel() == pytest.approx(people.mean(axis=0), abs=0.01)
    assert sd.ravel() == pytest.approx(people.std(axis=0), rel=0.05)
