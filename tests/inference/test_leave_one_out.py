from dataclasses import replace

import made_up
import numpy as np
import plain
import pytest
from scipy import stats
from scipy.special import logsumexp, ndtr

from flexfit.config.models import Sampling
from flexfit.config.simulation import Simulation
from flexfit.inference import integral, leave_one_out
from flexfit.inference.cohorts import simulate_cohort
from flexfit.inference.importance import bridge
from flexfit.inference.integral import Integrand
from flexfit.inference.leave_one_out import score_fit
from flexfit.inference.sampler import fit_hierarchy

NO_BIAS = {"name": "cu", "parameters": {"alpha": {"fixed": 0}}}
SHORT = Sampling(draws=250, max_rounds=1)
# An ESS of 50 is a standard error of 0.14. This is four of those.
WORST_ERROR = 0.56


def integrand(fit, person, hierarchy=None):
    effects, rng = fit.effects()[person].astype(float), np.random.default_rng(person)
    return Integrand(hierarchy or fit.hierarchy, person, fit.population(), effects, rng)


def with_a_guesser(trials):
    series = made_up.hierarchy("cu", trials).series
    choice = np.r_[made_up.random_series([60]).choice, series.choice[60:]]
    return replace(series, choice=choice, outcome=series.outcome * (choice > 0))


@pytest.fixture(scope="module")
def three():
    return fit_hierarchy(made_up.hierarchy(NO_BIAS, made_up.learners(3)), SHORT, 1)


@pytest.fixture(scope="module")
def nine_effects():
    group = {"model": "cu", "size": 8, "parameters": made_up.LEARNERS}
    design = {"task": made_up.TASK | {"trials": 40}, "conditions": list("abc"), "groups": [group]}
    trials = simulate_cohort(Simulation.parse(design, "design"))["trials"]
    trials = trials[(trials["participant"] != "sim0001") | (trials["condition"] != "b")]
    covariates = np.linspace(-1, 1, 8)[:, None]
    return fit_hierarchy(made_up.hierarchy("cu", trials, covariates), SHORT, 1)


def on_a_grid(population, draw, run):
    z = np.linspace(-5, 5, 61)
    eta, beta = ndtr(population.mu[draw, :, None] + population.sigma[draw, :, None] * z)
    grid = [
        [plain.log_likelihood("cu", {"eta": e, "beta": 5 * b, "alpha": 0}, *run) for b in beta]
        for e in eta
    ]
    return logsumexp(grid + np.add.outer(*[stats.norm.logpdf(z) + np.log(z[1] - z[0])] * 2))


def test_the_integral_matches_a_grid_even_where_sigma_is_tiny(three):
    population = three.population(4)
    population.factor[0] = np.diag([1e-3, 1e-3])
    for person, run in enumerate(plain.runs(three.hierarchy.series)):
        found = integrand(three, person).integrate(population)
        exact = [on_a_grid(population, draw, run) for draw in range(4)]
        assert found.ess.min() >= 50
        assert (np.abs(found.log_likelihood - exact) < 4 / np.sqrt(found.ess)).all()


def test_the_worst_error_is_bounded_in_nine_dimensions(nine_effects):
    population, rng = nine_effects.population(40), np.random.default_rng(0)
    h = nine_effects.hierarchy
    found = [integrand(nine_effects, person).integrate(population) for person in range(h.n_people)]
    assert min(own.ess.min() for own in found) >= 50
    # Many even points, or the reference's own worst error would be as large as the bound.
    noise = stats.qmc.MultivariateNormalQMC(np.zeros(9), rng=rng).random(2**16)
    brute = [
        logsumexp(h.log_likelihood(means[:, None] + noise @ factor.T), axis=1, b=2**-16)
        for means, factor in zip(population.means(h.covariates), population.factor, strict=True)
    ]
    errors = np.array([own.log_likelihood for own in found]) - np.transpose(brute)
    assert np.abs(errors).max() < WORST_ERROR and abs(errors.mean()) < 0.04


def test_only_integrals_below_the_floor_stay_rough(nine_effects, monkeypatch):
    monkeypatch.setattr(integral, "MIN_ESS", 300)  # more than the points that every draw may get
    population = nine_effects.population(40)
    floor = np.median(integrand(nine_effects, 1).integrate(population).log_likelihood)
    found = integrand(nine_effects, 1).integrate(population, floor)
    assert found.low_ess() < 300 <= found.low_ess(floor) < np.inf


def test_each_draw_has_its_own_share_of_guesses():
    series = with_a_guesser(made_up.learners(7))
    two_runs = replace(series, participants=list("abcdef"), participant=np.r_[0, 0:6])
    h = made_up.hierarchy("cu+guessing", two_runs)
    fit = fit_hierarchy(h, SHORT, 1)
    population = fit.population(40)
    population.guess_share[:] = np.geomspace(0.001, 0.9, 40)
    population.factor[::2, 2, 2] = 0.001  # these need points of their own
    noise, h = np.random.default_rng(0).standard_normal((1, 10_000, 3)), h.of_participants([0])
    brute = [
        logsumexp(h.log_likelihood(one.mu + noise @ one.factor.T, one.guess_share)[0], b=1e-4)
        for one in map(population.__getitem__, range(40))
    ]
    assert np.ptp(brute) > 4
    found = integrand(fit, 0).integrate(population).log_likelihood
    assert found == pytest.approx(brute, abs=WORST_ERROR)


def test_a_few_points_give_unbiased_changes(nine_effects, monkeypatch):
    """Over the fit's draws, the mean ratio of likelihoods is that of the full integrals."""
    monkeypatch.setattr(integral, "MIN_ESS", 300)  # noise in a ratio's divisor raises its mean
    population = nine_effects.population()
    moved = replace(population, mu=population.mu + 0.1, factor=1.3 * population.factor)
    for person in range(3):
        own = integrand(nine_effects, person)
        full = own.integrate(moved).log_likelihood - own.integrate(population).log_likelihood
        assert np.exp(own.change(moved) - full).mean() == pytest.approx(1, abs=0.03)


def test_a_population_packs_and_has_its_prior_density(nine_effects):
    h = replace(nine_effects.hierarchy, model=made_up.load_model("cu+guessing"))
    population = h.draw_prior(20_000, np.random.default_rng(0))
    vectors = h.pack(population)
    assert np.allclose(h.unpack(vectors).covariance, population.covariance)
    # Under the right density, each variable times the log density's slope in it averages −1.
    for place in range(h.places.size):
        stretched = vectors.copy()
        stretched[:, place] *= 1 + 1e-6
        slope = (h.log_prior(stretched) - h.log_prior(vectors)) / 1e-6
        assert slope.mean() == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize(("distance", "overlaps"), [(1, True), (4, True), (12, False)])
def test_bridge_sampling_finds_a_normal_score(distance, overlaps):
    rng, sd = np.random.default_rng(0), 0.5  # the population is N(0, 1) without this observation
    within = rng.normal(distance / (1 + sd**2), sd / np.hypot(1, sd), 1000)
    score, error = bridge(
        *(stats.norm.logpdf(distance, draws, sd) for draws in (within, rng.normal(size=600)))
    )
    assert (error <= leave_one_out.MAX_REFIT_ERROR) == overlaps
    assert abs(score - stats.norm.logpdf(distance, 0, np.hypot(1, sd))) < 3 * error


def test_importance_sampling_agrees_with_leaving_someone_out(twelve):
    _, fit = twelve
    scores = score_fit(fit, Sampling(max_refits=0), 1)
    assert scores["reliable"].all()
    others = fit_hierarchy(fit.hierarchy.of_participants(np.arange(1, 12)), Sampling(), 1)
    held_out = integrand(fit, 0).integrate(others.population(2000)).log_likelihood
    assert scores["elpd"][0] == pytest.approx(logsumexp(held_out, b=1 / 2000), abs=0.15)


def test_an_outlier_is_mended_by_moment_matching_or_else_by_a_refit(monkeypatch):
    trials = made_up.learners(9, beta={"mean": 4, "sd": 0.1}, eta={"mean": 0.3, "sd": 0.02})
    h = made_up.hierarchy(NO_BIAS, with_a_guesser(trials))
    fit = fit_hierarchy(h, Sampling(), 1)
    matched = score_fit(fit, Sampling(), 1).iloc[0]
    monkeypatch.setattr(leave_one_out, "MATCHES", 0)
    refitted = score_fit(fit, Sampling(), 1).iloc[0]
    unmended = score_fit(fit, Sampling(max_refits=0), 1).iloc[0]
    assert unmended["pareto_k"] > 0.7 and not unmended["reliable"]
    assert matched["reliable"] and not matched["refitted"]
    assert refitted["reliable"] and refitted["refitted"]
    assert matched["elpd"] == pytest.approx(refitted["elpd"], abs=0.4)
    assert matched["cause"] == refitted["cause"] == "" and "{max_refits: 1}" in unmended["cause"]

    failed = score_fit(fit, Sampling(draws=50, max_rounds=1), 1).iloc[0]
    assert not failed["reliable"] and failed["cause"].startswith("A refit without one")
    monkeypatch.setattr(leave_one_out, "MAX_REFIT_ERROR", 0.001)
    imprecise = score_fit(fit, Sampling(), 1).iloc[0]
    assert not imprecise["reliable"] and "barely overlap" in imprecise["cause"]
