"""The sampled density and its gradient against a plain reference."""

from dataclasses import replace

import numpy as np
import plain
import pytest
from designs import BY_BLOCK, crossed_series
from made_up import MODELS, hierarchy, random_series
from scipy import stats
from scipy.special import expit, ndtr

from flexfit.inference.curvature import curvature
from flexfit.inference.density import Density, Guide


def jacobian(function, x, step=1e-5):
    return np.transpose(
        [(function(x + d) - function(x - d)) / (2 * step) for d in step * np.eye(len(x))]
    )


def joint(h, vector, effects):
    """The hierarchy as the manual states it, over the population vector and the effects."""
    population, free = h.unpack(vector), h.model.free
    total, blocks = 0.0, [np.unique(own) for own in h.cells]
    for block, p in zip(blocks, free.values(), strict=True):
        total += stats.norm.logpdf(population.mu[block], p.mu_location, p.mu_scale).sum()
        total += stats.norm.logpdf(population.sigma[block], 0, p.sigma_scale).sum()
        total += stats.norm.logpdf(population.slope[block], 0, p.slope_scale).sum()
    if pairs := [(i, j) for block in blocks for i in block for j in block if j < i]:
        # A uniform prior on the correlations leaves only the change of variables.

        def correlations(partials):
            moved = vector.copy()
            moved[h.places.partial] = partials
            c = h.unpack(moved).covariance
            return np.array([c[i, j] / np.sqrt(c[i, i] * c[j, j]) for i, j in pairs])

        total += np.linalg.slogdet(jacobian(correlations, vector[h.places.partial], 1e-4))[1]
    share = h.fixed_guess_share
    if "guess_share" in h.model.quantities:
        share = expit(vector[-1])
        total += stats.beta.logpdf(share, 1, 19) + np.log(share * (1 - share))
    for x, covariates in zip(effects, h.covariates, strict=True):
        total += stats.multivariate_normal.logpdf(
            x, population.mu + population.slope @ covariates, population.covariance
        )
    for run, person, condition in zip(
        plain.runs(h.series), h.series.participant, h.series.condition, strict=True
    ):
        p = {name: spec.fixed for name, spec in h.model.parameters.items()}
        for (name, spec), x in zip(
            free.items(), effects[person, h.cells[:, condition]], strict=True
        ):
            p[name] = spec.range[0] + np.ptp(spec.range) * ndtr(x)
        learns = plain.log_likelihood(h.model.name.partition("+")[0], p, *run)
        guesses = np.count_nonzero(run[0]) * np.log(0.5)
        total += (
            np.logaddexp(np.log1p(-share) + learns, np.log(share) + guesses) if share else learns
        )
    return total


def reference(h, guide, point):
    """With the change of variables in dense matrices."""
    vector = guide.centre + guide.whitening @ point[: h.places.size]
    population, effects, volume = h.unpack(vector), [], 0
    order = np.lexsort([-np.arange(h.n_effects), h.parameter_of])
    a, means = population.factor[:, order], population.means(h.covariates)
    own = guide.scale * point[h.places.size :].reshape(h.n_effects, -1).T
    for u, mean, shift, precision in zip(own, means, guide.shift, guide.precision, strict=True):
        lower = np.linalg.cholesky(np.eye(len(a)) + a.T @ precision @ a)
        w = np.linalg.solve(lower, a.T @ (shift - precision @ mean))
        effects.append(mean + a @ np.linalg.solve(lower.T, w + u))
        volume += np.linalg.slogdet(a @ np.linalg.inv(lower.T))[1]
    return joint(h, vector, np.array(effects)) + volume


def random_guide(h, rng, strength=1):
    size, shape = h.places.size, (h.n_people, h.n_effects)
    centre = 0.3 * rng.standard_normal(size)
    centre[h.places.sigma] = rng.choice([-0.7, 0.7], h.n_effects)
    root = strength * rng.standard_normal((*shape, h.n_effects))
    shift, scale = strength * rng.standard_normal(shape), rng.uniform(0.5, 1.5, shape)
    whitening = 0.2 * rng.standard_normal((size, size)) / size**0.5
    return Guide(centre, whitening, shift, root @ root.mT, scale, np.full(shape, 1e300))


def check(h, guide, rng):
    density = Density(h, guide)
    points, directions = 0.7 * rng.standard_normal((2, 3, density.size))
    heights, gradients = density(points)
    expected = np.array([reference(h, guide, point) for point in points])
    slopes = [
        [reference(h, guide, point + d) - reference(h, guide, point - d) for d in 1e-5 * directions]
        for point in points
    ]
    assert heights - heights[0] == pytest.approx(expected - expected[0], rel=1e-7, abs=1e-5)
    assert gradients @ directions.T == pytest.approx(np.array(slopes) / 2e-5, rel=1e-4, abs=1e-4)
    states = density.states(points)
    again = density.states(density.points(states))
    assert again.effects == pytest.approx(states.effects)
    assert again.population == pytest.approx(states.population)
    signed = h.unpack(guide.centre + points[:, : h.places.size] @ guide.whitening.T)
    assert h.unpack(states.population).covariance == pytest.approx(signed.covariance)


@pytest.mark.parametrize("name", [*MODELS, "rw+guessing"])
@pytest.mark.parametrize("strength", [1, 0])  # 0 is the plain non-centred form
def test_ragged_runs_with_misses(name, strength):
    h = hierarchy(name, random_series([40, 3, 25, 1, 12], participant=[0, 0, 1, 2, 2]))
    rng = np.random.default_rng(1)
    check(h, random_guide(h, rng, strength), rng)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("corner", [(4, 4, 4, 4), (-4, 4, 4, -4), (-4, -4, 4, 4)])
def test_extreme_parameters(name, corner):
    # Streaks drive EWA's values, and so the logits, into the hundreds.
    series = random_series([400, 180])
    series.choice[:350], series.outcome[:350] = 1, 1
    if name.startswith("hgf"):
        series = random_series([30, 18])  # near its bound the HGF is chaotic over longer runs
    h, rng = hierarchy(name, series), np.random.default_rng(2)
    centre = np.r_[np.array(corner)[-h.n_effects :], np.full(h.n_effects, 0.3)]
    guide = replace(random_guide(h, rng, 0), centre=centre, whitening=0.05 * np.eye(len(centre)))
    check(h, guide, rng)


@pytest.fixture
def crossed():
    # The second person lacks a condition, and the first has two runs of one.
    series = random_series(
        [20, 9, 14, 11, 16, 8, 10, 12, 7], [0, 0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 2, 0, 2, 0, 1, 2]
    )
    priors = {
        "eta_rew": {"fixed": 0.3},
        "beta": {"range": [1, 8], "mu_location": -1, "mu_scale": 2, "sigma_scale": 0.4},
    }
    covariates = np.random.default_rng(3).standard_normal((3, 2))
    return hierarchy({"name": "rp+guessing", "parameters": priors}, series, covariates)


def test_conditions_covariates_priors_and_a_fixed_parameter(crossed):
    rng = np.random.default_rng(3)
    check(crossed, random_guide(crossed, rng), rng)


@pytest.mark.parametrize("kept", [[0, 1, 2, 3], [1, 2, 0]])  # the last may share an early effect
def test_parameters_that_conditions_share(kept):
    rng = np.random.default_rng(3)
    h = hierarchy(BY_BLOCK, crossed_series(kept=kept), rng.standard_normal((3, 1)))
    check(h, random_guide(h, rng), rng)


def test_a_fixed_share_of_guesses():
    model = {"name": "rw+guessing", "parameters": {"guess_share": {"fixed": 0.05}}}
    h, rng = hierarchy(model, random_series([30, 20, 9])), np.random.default_rng(6)
    check(h, random_guide(h, rng), rng)


def test_many_series_of_very_unequal_length():
    h = hierarchy("cu", random_series([150, 140, *[2] * 59], participant=np.arange(61) // 3))
    rng = np.random.default_rng(4)
    check(h, random_guide(h, rng), rng)


def test_a_limit_changes_the_force_and_never_the_density(crossed):
    rng = np.random.default_rng(5)
    guide = random_guide(crossed, rng)
    free, limited = (Density(crossed, replace(guide, limit=guide.scale * x)) for x in (1e9, 0.01))
    points = rng.standard_normal((3, free.size))
    assert (free(points)[0] == limited(points)[0]).all()
    assert not np.allclose(free(points)[1], limited(points)[1], atol=0.01)


@pytest.mark.parametrize("design", ["separate", "shared", "carried"])
def test_curvature_is_minus_the_hessian(crossed, design):
    if design != "separate":
        carried = design == "carried"
        crossed = hierarchy("cu" if carried else BY_BLOCK, crossed_series(carried))
    effects = np.random.default_rng(7).standard_normal((1, 3, crossed.n_effects))

    def height(x):
        return crossed.of_participants(np.array([0])).log_likelihood(x[None, None], 0.1).item()

    expected = jacobian(lambda x: jacobian(height, x, 1e-3), effects[0, 0], 1e-3)
    assert -curvature(crossed, effects, 0.1)[2][0, 0] == pytest.approx(expected, abs=2e-3)
