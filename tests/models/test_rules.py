"""The built-in cards, against their papers' equations in plain Python."""

import json
from pathlib import Path

import numpy as np
import plain
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import MODELS, random_series
from scipy.special import expit, ndtri

from flexfit.data.trials import Trials
from flexfit.models import play
from flexfit.models.cards import load_model
from flexfit.models.likelihood import Likelihood

REFERENCE = Path(__file__).parent / "reference"


def values_at(model, shares):
    low, high = np.transpose([p.range for p in model.parameters.values()])
    return low + (high - low) * shares


def log_likelihoods(model, series, shares):
    """By the compiled kernel, with everyone at these shares of the ranges."""
    effects = np.tile(ndtri(shares)[:, None], len(series.participants))
    return Likelihood(model, series, np.arange(len(shares))[:, None])(effects[None])[0]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=12, derandomize=True, deadline=None)
@given(
    lengths=st.lists(st.integers(1, 60), min_size=1, max_size=4),
    shares=st.lists(
        st.sampled_from([0, 1e-6, 1 - 1e-6, 1]) | st.floats(0, 1), min_size=4, max_size=4
    ),
)
def test_likelihood_matches_the_equations(name, lengths, shares):
    model, series = load_model(name), random_series(lengths, seed=sum(lengths))
    own = np.array(shares[: len(model.parameters)])
    p = dict(zip(model.parameters, values_at(model, own), strict=True))
    p |= {name: own.fixed for name, own in model.parameters.items() if own.fixed is not None}
    expected = [plain.log_likelihood(name, p, *run) for run in plain.runs(series)]
    assert log_likelihoods(model, series, own) == pytest.approx(expected, rel=1e-6, abs=1e-7)


FIELD = ["wcu", "cu_rp", "pearce_hall", "hmm", "vkf", "magnitude", "hgf_bandit", "cu"]
FIELD += [f"{name}+forgetting" for name in ("rw", "magnitude", "hmm", "vkf", "hgf_bandit")]
FIELD += ["rw+kernel", "rw+side_stickiness", "rw+lapse", "wcu+lapse+stickiness+forgetting+kernel"]


@pytest.mark.parametrize("name", FIELD)
@settings(max_examples=10, derandomize=True, deadline=None)
@given(options=st.sampled_from([2, 3, 8]), seed=st.integers(0, 10_000))
def test_the_fields_models_match_their_equations(name, options, seed):
    """With misses, and outcomes of varying size, of which 0 is a loss."""
    model, rng, n = load_model(name, options), np.random.default_rng(seed), 40
    choice, paid = rng.integers(options + 1, size=n), rng.integers(1, options + 1, size=n)
    outcome = np.where(choice == paid, rng.uniform(0.1, 1, n), rng.choice([0, -0.5, -1], n))
    inputs = {"paid": np.eye(options)[paid - 1], "magnitude": rng.random((n, options))}
    inputs["side"] = rng.permuted(np.tile(np.arange(options), (n, 1)), axis=1)
    lone = np.array([[0], [0], [n]])
    series = Trials(["p"], [""], *lone, choice, outcome, inputs, options=options)
    values = values_at(model, rng.random(len(model.parameters)))
    trials = [
        {"choice": choice[t] - 1, "outcome": outcome[t]} | {k: x[t] for k, x in inputs.items()}
        for t in np.flatnonzero(choice)
    ]
    p = dict(zip(model.parameters, values, strict=True))
    expected = np.array(list(plain.options_chances(name, p, options, trials)))
    found = np.array(
        [chances.ravel() for _, chances, _ in play.replay(model, series, values[None, None])]
    )
    assert found[choice > 0] == pytest.approx(expected, abs=1e-10)


def test_long_runs_at_ewas_corner_do_not_overflow():
    series = Trials(["p"], [""], *np.array([[0], [0], [2000]]), *np.ones((2, 2000), np.int8))
    series.choice[-5:] = 2
    p = {"rho": 0, "phi": 1, "beta": 5, "alpha": 0}
    found = log_likelihoods(load_model("ewa"), series, np.array([0, 1, 1, 0.5]))
    assert found.item() == pytest.approx(plain.log_likelihood("ewa", p, *plain.runs(series)[0]))
    assert found.item() < -40_000


@pytest.mark.parametrize("name", MODELS)
def test_regressors_and_predictions_follow_the_choice_probabilities(name):
    model, series = load_model(name), random_series([50, 7, 25])
    sets = values_at(model, np.random.default_rng(1).uniform(0.2, 0.8, (2, len(model.parameters))))
    chances = np.array(
        [
            np.concatenate(
                [
                    expit(plain.logits(name, dict(zip(model.parameters, s, strict=True)), *run))
                    for run in plain.runs(series)
                ]
            )
            for s in sets
        ]
    )
    found = play.regressors(model, series, np.tile(sets, (3, 1, 1)))
    row = model.regressor_names.index("chance_a")
    assert found.mean[row] == pytest.approx(chances.mean(axis=0), abs=1e-7)
    assert found.sd[row] == pytest.approx(chances.std(axis=0, ddof=1), abs=1e-7)
    drawn = play.predict(model, series, np.tile(sets, (3, 1000, 1)), seed=1)
    assert (drawn == 1).mean(axis=0) == pytest.approx(chances.mean(axis=0), abs=0.05)


@pytest.mark.parametrize("name", ["rw", "cu", "rp", "ewa"])
def test_prediction_errors_are_of_the_chosen_value(name):
    model, series = load_model(name), random_series([40])
    found = play.regressors(
        model, series, values_at(model, np.full((1, 1, len(model.parameters)), 0.4))
    )
    states = dict(zip(model.regressor_names, found.mean, strict=True))
    assert states["value_a"] - states["value_b"] == pytest.approx(states["preference"], abs=1e-8)
    chosen, answered = (
        np.where(series.choice == 1, states["value_a"], states["value_b"]),
        series.choice != 0,
    )
    assert states["prediction_error"][answered] == pytest.approx(
        (series.outcome - chosen)[answered], abs=1e-7
    )


def states_of(name, inputs, *values):
    """The regressors of someone who always chooses A, which wins where the input is 1."""
    model, outcome = load_model(name), (2 * np.array(inputs) - 1).astype(np.int8)
    lone = np.array([[0], [0], [len(inputs)]])
    series = Trials(["p"], [""], *lone, np.ones_like(outcome), outcome)
    found = play.regressors(model, series, np.array([[[*values, 5, 0]]]))
    return dict(zip(model.regressor_names, found.mean, strict=True))


def test_hgf_after_six_trials():
    states = states_of("hgf", [1, 1, 0, 1, 0, 0], -2, -3.5066)
    last = [states[name][-1] for name in ("m2", "s2", "m3", "s3")]
    assert last == pytest.approx(
        [-0.6259962269, 1.0044444342, 0.9978795793, 0.1764782674], abs=1e-8
    )
    assert states["learning_rate"][0] == pytest.approx((expit(states["m2"][0]) - 0.5) / 0.5)


@pytest.mark.parametrize(("model", "suffix"), [("hgf_theta", ""), ("hgf_bandit", "_a")])
def test_hgf_trajectories_match_pyhgf(model, suffix):
    stored = json.loads((REFERENCE / "pyhgf.json").read_text())
    assert len(stored["cases"]) == 3
    for case in stored["cases"]:
        states = states_of(model, stored["inputs"], case["omega"], case["log_theta"])
        for name in ("m2", "s2", "m3", "s3"):
            assert states[name + suffix] == pytest.approx(case[name], abs=1e-6)


def test_vkf_trajectories_match_its_authors_code():
    stored = json.loads((REFERENCE / "vkf.json").read_text())
    assert len(stored["cases"]) == 3
    for case in stored["cases"]:
        states = states_of("vkf", stored["inputs"], *case["parameters"])
        assert states["belief_a"] == pytest.approx(expit(case["predictions"]), abs=1e-9)
        assert states["volatility_a"] == pytest.approx(case["volatility"], abs=1e-9)
        for name in ("learning_rate", "prediction_error"):
            assert states[name] == pytest.approx(case[name], abs=1e-9)
