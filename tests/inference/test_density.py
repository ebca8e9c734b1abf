"""The fit program's log density and gradient against a plain reference."""

from dataclasses import replace
from functools import cache

import numpy as np
import plain
import pytest
from cmdstanpy import CmdStanModel
from flexfit.inference.pilot import run_pilot
from flexfit.inference.stan_data import MOST_LANES, arrange_lanes, stan_data, suits_grid
from made_up import MODELS, hierarchy, random_series
from scipy import stats
from scipy.special import ndtr

from flexfit.models import compiler
from flexfit.models.cards import load_model
from flexfit.models.compiler import executable
from flexfit.models.play import stan_json


def jacobian(function, x, step=1e-5):
    return np.transpose(
        [(function(x + d) - function(x - d)) / (2 * step) for d in step * np.eye(len(x))]
    )


def joint(h, vector, effects):
    """The hierarchy as the manual states it, over the population vector and the effects."""
    population, free, count = h.unpack(vector), h.model.free, h.n_conditions
    total = 0.0
    for f, p in enumerate(free.values()):
        block = slice(f * count, (f + 1) * count)
        total += stats.norm.logpdf(vector[block], p.mu_location, p.mu_scale).sum()
        total += stats.norm.logpdf(vector[h.sigma_slice][block], 0, p.sigma_scale).sum()
        total += stats.norm.logpdf(population.slope[f * count], 0, p.slope_scale).sum()
    if count > 1:
        # A uniform prior on the correlations leaves only the change of variables.
        n_normal = len(vector) - len(h.partial_shapes)
        pairs = [(i, j) for i in range(h.n_effects) for j in range(i - i % count, i)]

        def correlations(partials):
            c = h.unpack(np.r_[vector[:n_normal], partials]).covariance
            return np.array([c[i, j] / np.sqrt(c[i, i] * c[j, j]) for i, j in pairs])

        total += np.linalg.slogdet(jacobian(correlations, vector[n_normal:], 1e-4))[1]
    for x, covariates in zip(effects, h.covariates, strict=True):
        total += stats.multivariate_normal.logpdf(
            x, population.mu + population.slope @ covariates, population.covariance
        )
    for run, person, condition in zip(
        plain.runs(h.series), h.series.participant, h.series.condition, strict=True
    ):
        p = {name: spec.fixed for name, spec in h.model.parameters.items()}
        for (name, spec), x in zip(free.items(), effects[person, condition::count], strict=True):
            p[name] = spec.range[0] + np.ptp(spec.range) * ndtr(x)
        total += plain.log_likelihood(h.model.rule.stem, p, *run)
    return total


def effects_of(h, pilot, vector, person, standardised):
    """The change of variables, with dense matrices."""
    population = h.unpack(vector)
    a, mean = population.factor, population.means(h.covariates)[person]
    j, shift = pilot.likelihood.precision[person], pilot.likelihood.shift[person]
    lower = np.linalg.cholesky((np.eye(len(a)) + a.T @ j @ a)[::-1, ::-1])[::-1, ::-1].T
    target = standardised + np.linalg.solve(lower.T, a.T @ (shift - j @ mean))
    z, seen = np.zeros((2, len(a)))
    for start in range(0, len(a), h.n_conditions):
        b = slice(start, start + h.n_conditions)
        z[b] = np.linalg.solve(lower[b, b], target[b] - lower[b] @ seen)
        line = pilot.bend_intercept[person, b] + pilot.bend_slope[person, b] * ndtr(
            (mean + a @ z)[b]
        )
        seen[b] = np.linalg.solve(a[b, b], line - mean[b])
    return mean + a @ z


def reference(h, pilot, point):
    vector = pilot.mode + pilot.factor @ point[: len(pilot.mode)]
    standardised = point[len(pilot.mode) :].reshape(h.n_effects, -1).T
    effects = np.array([effects_of(h, pilot, vector, i, e) for i, e in enumerate(standardised)])
    volume = sum(
        np.linalg.slogdet(jacobian(lambda e, i=i: effects_of(h, pilot, vector, i, e), e, 1e-3))[1]
        for i, e in enumerate(standardised)
    )
    return joint(h, vector, effects) + volume


def check(h, pilot, points, folder):
    """Both as Stan records the gradient and as the grid gives it."""
    program, size = CmdStanModel(exe_file=executable(h.model, "fit")), len(pilot.mode)
    directions = np.random.default_rng(0).standard_normal((3, points.shape[1]))
    expected = np.array([reference(h, pilot, point) for point in points])
    slopes = [
        [reference(h, pilot, point + d) - reference(h, pilot, point - d) for d in 1e-5 * directions]
        for point in points
    ]
    for uses_grid in (0, 1):
        data = stan_data(h, pilot) | {"uses_grid": uses_grid}
        (folder / "data.json").write_bytes(stan_json(data))
        found = np.array(
            [
                program.log_prob(
                    {"whitened": p[:size], "standardised": p[size:].reshape(h.n_effects, -1).T},
                    folder / "data.json",
                    sig_figs=15,
                ).iloc[0]
                for p in points
            ]
        )
        heights, gradients = found[:, 0] - found[0, 0], found[:, 1:] @ directions.T
        assert heights == pytest.approx(expected - expected[0], rel=1e-7, abs=1e-5)
        assert gradients == pytest.approx(np.array(slopes) / 2e-5, rel=1e-4, abs=1e-4)


def random_points(h, pilot, rng):
    return 0.7 * rng.standard_normal((3, len(pilot.mode) + pilot.variance.size))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("guided", [True, False])
def test_ragged_runs_with_misses(name, guided, tmp_path):
    h = hierarchy(name, random_series([40, 3, 25, 1, 12], participant=[0, 0, 1, 2, 2]))
    rng = np.random.default_rng(1)
    pilot = run_pilot(h, rng)
    check(h, pilot if guided else pilot.non_centred(), random_points(h, pilot, rng), tmp_path)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("corner", [(4, 4, 4, 4), (-4, 4, 4, -4), (-4, -4, 4, 4)])
def test_extreme_parameters(name, corner, tmp_path):
    # Streaks drive EWA's values, and so the logits, into the hundreds.
    series = random_series([300, 180])
    series.choice[:250], series.outcome[:250] = 1, 1
    if name.startswith("hgf"):
        series = random_series([30, 18])  # near its bound the HGF is chaotic over longer runs
    h = hierarchy(name, series)
    rng = np.random.default_rng(2)
    pilot = run_pilot(h, rng).non_centred()
    mode = np.r_[np.array(corner)[-h.n_effects :], np.full(h.n_effects, 0.3)]
    pilot = replace(pilot, mode=mode, factor=0.05 * np.eye(len(mode)))
    check(h, pilot, random_points(h, pilot, rng), tmp_path)


def test_conditions_covariates_priors_and_a_fixed_parameter(tmp_path):
    # The second person lacks a condition, and the first has two runs of one.
    series = random_series(
        [20, 9, 14, 11, 16, 8, 10, 12, 7], [0, 0, 0, 0, 1, 1, 2, 2, 2], [0, 0, 1, 2, 0, 2, 0, 1, 2]
    )
    priors = {
        "eta_rew": {"fixed": 0.3},
        "beta": {"range": [1, 8], "mu_location": -1, "mu_scale": 2, "sigma_scale": 0.4},
    }
    rng = np.random.default_rng(3)
    h = hierarchy({"name": "rp", "parameters": priors}, series, rng.standard_normal((3, 2)))
    pilot = run_pilot(h, rng)
    check(h, pilot, random_points(h, pilot, rng), tmp_path)


def test_series_of_very_unequal_length_go_in_blocks(tmp_path):
    lengths = [150, 140, *[2] * 59]
    lanes = arrange_lanes(np.array(lengths))
    assert len(lanes) > 1 and sorted(lanes[lanes >= 0]) == list(range(61))
    h = hierarchy("cu", random_series(lengths, participant=np.arange(61) // 21))
    rng = np.random.default_rng(4)
    pilot = run_pilot(h, rng)
    check(h, pilot, random_points(h, pilot, rng), tmp_path)


def test_large_groups_go_on_the_grid_in_narrow_blocks():
    cu, ewa = load_model("cu"), load_model("ewa")
    assert suits_grid(cu, 2000, 100) and suits_grid(ewa, 80, 572)
    assert not suits_grid(ewa, 80, 126) and not suits_grid(ewa, 20_000, 10)
    lanes = arrange_lanes(np.full(5721, 80))
    assert lanes.shape[1] <= MOST_LANES and sorted(lanes[lanes >= 0]) == list(range(5721))


@pytest.mark.slow
def test_an_environment_without_clang_builds_the_same_programs(monkeypatch, tmp_path):
    with_clang = compiler._toolchain_folder()
    monkeypatch.setattr(compiler, "_clang", lambda: None)
    monkeypatch.setattr(
        compiler, "_toolchain_folder", cache(compiler._toolchain_folder.__wrapped__)
    )
    assert compiler._toolchain_folder() != with_clang
    h, rng = hierarchy("cu", random_series([40, 25, 12])), np.random.default_rng(5)
    pilot = run_pilot(h, rng)
    check(h, pilot, random_points(h, pilot, rng), tmp_path)
