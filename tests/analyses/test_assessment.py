import numpy as np
import plain
import pytest
from scipy.special import expit

from flexfit.analyses import parts
from flexfit.analyses.assessment import assess


@pytest.mark.parametrize("trials_at_once", [6000, 130])
def test_predictions_match_a_plain_replay_of_the_posterior(twelve, monkeypatch, trials_at_once):
    monkeypatch.setattr(parts, "TRIALS_AT_ONCE", trials_at_once)
    trials, fit = twelve
    found, regressors = assess(
        fit,
        ("g", "cu"),
        trials.assign(onset=2.0 * trials["position"], duration=1.0, file="f"),
        None,
        1,
    )
    draws = {name: fit.draws(name, 500)[..., 0] for name in ("eta", "beta", "alpha")}
    chance = np.array(
        [
            [
                expit(plain.logits("cu", {n: float(d[s, i]) for n, d in draws.items()}, *run))
                for s in range(500)
            ]
            for i, run in enumerate(plain.runs(fit.hierarchy.series))
        ]
    )
    assert regressors["chance_a"].to_numpy() == pytest.approx(chance.mean(axis=1).ravel(), abs=1e-4)
    chose_a, a_right, won = (
        trials[c].to_numpy().reshape(12, 1, 60) == 1
        for c in ("choice", "correct_option", "outcome")
    )
    accuracy = np.where(chose_a, chance, 1 - chance).mean(axis=(1, 2))
    assert found.checks.predictive_accuracy["accuracy"].to_numpy() == pytest.approx(
        accuracy, abs=0.01
    )

    curve = found.checks.predicted_curves.query("method == 'one step ahead' and axis == 'trial'")
    assert curve["mean"].to_numpy() == pytest.approx(
        np.where(a_right, chance, 1 - chance).mean(axis=(0, 1)), abs=0.03
    )
    stays = np.where(chose_a[..., :-1], chance[..., 1:], 1 - chance[..., 1:])
    expected = np.mean((stays * won[..., :-1]).sum(axis=2) / won[..., :-1].sum(axis=2))
    measures = found.checks.predicted_behaviour.set_index(["method", "measure"])
    assert measures.loc[("one step ahead", "win_stay"), "mean"] == pytest.approx(
        expected, abs=0.005
    )
    free = measures.loc["free simulation"]
    assert (abs(free["observed"] - free["mean"]) < 3 * free["sd"]).all()
    assert found.states.learning_rates["mean"].item() == pytest.approx(
        draws["eta"].mean(), abs=1e-5
    )
