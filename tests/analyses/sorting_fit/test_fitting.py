import numpy as np
import pytest
from scipy import stats
from tasks.card_sorting.simulated_groups import recover, summarise_recovery

from flexfit.analyses.sorting_fit.fitting import Sample, posterior, squared_errors
from flexfit.config.card_sorting import Procedure, Ranges
from flexfit.tasks.card_sorting.simulation import Draws, draw_parameters

MEAN, SD = np.array([5.5, 21, 10, 11, 2]), np.array([0.8, 7, 3.5, 4.5, 1.6])


def sample(n=30, mean=MEAN, sd=SD):
    return Sample(np.full(5, n), np.array(mean, float), np.array(sd, float))


def test_squared_errors_are_scaled_by_each_indexs_range():
    means = np.array([[6, 10, 4, 6, 1], [2, 50, 24, 26, 1.0]])
    errors = squared_errors(sample(mean=[5, 20, 4, np.nan, 1]), Draws(None, means, None, 30))
    assert errors == pytest.approx([(0.25**2 + 0.25**2) / 4, (0.75**2 + 0.75**2 + 1) / 4])


def test_weights_are_scipys_multivariate_t_without_te(simulations):
    prior, used = simulations.prior, [0, 2, 3, 4]
    densities = []
    for mean, covariance in zip(prior.means[:50], prior.covariances[:50], strict=True):
        agents = covariance[np.ix_(used, used)] + np.eye(4) / 12
        correlation = agents / np.sqrt(np.outer(agents.diagonal(), agents.diagonal()))
        shape = correlation * np.outer(SD[used], SD[used]) / 30 + agents / prior.sessions
        densities.append(stats.multivariate_t(mean[used], shape, df=29).logpdf(MEAN[used]))
    offsets = np.log(posterior(sample(), prior).weights[:50]) - densities
    assert np.ptp(offsets) < 1e-4


def test_te_counts_where_npe_is_unknown(simulations):
    low, high = (
        posterior(sample(mean=[np.nan, te, 10, np.nan, np.nan]), simulations.prior).weights
        @ simulations.prior.means[:, 1]
        for te in (19, 25)
    )
    assert high - low > 3


def test_small_or_varied_groups_have_wider_posteriors(simulations):
    def width(group):
        weights = posterior(group, simulations.prior).weights
        return np.sqrt(np.cov(simulations.prior.means[:, 1], aweights=weights))

    assert width(sample(n=8)) > 1.5 * width(sample(n=40))
    assert width(sample(sd=2 * SD)) > 1.5 * width(sample())


def test_a_group_at_ceiling_is_fitted(simulations):
    fit = posterior(sample(mean=[6, 12, 6, 6, 0], sd=[0, 3, 2, 2, 0]), simulations.prior)
    assert fit.fits
    assert fit.weights @ simulations.prior.means[:, 0] == pytest.approx(6, abs=0.01)


def test_no_parameters_fit_many_errors_that_are_never_perseverative(simulations):
    assert not posterior(sample(mean=[6, 50, 1, 49, 0]), simulations.prior).fits


def test_intervals_cover_simulated_groups(simulations):
    rng = np.random.default_rng(3)
    truths = draw_parameters(Ranges(), 200, rng)
    fits = recover(simulations, Procedure(fms_after=6), truths, 25, 0, rng)
    summary = summarise_recovery(fits).set_index("parameter")
    assert (summary.coverage >= stats.binom.ppf(0.001, 200, 0.95) / 200).all()
    assert (summary.rmse < summary.rmse_best_fit).all()
    assert summary.r["tau"] > 0.8
    assert fits.fits.mean() > 0.97
