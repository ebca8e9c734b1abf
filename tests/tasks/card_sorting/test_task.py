"""Card sorting as a task, and the attention model on it, against plain Python."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from tasks.card_sorting import plain_agent, plain_attention

from flexfit.analyses.loading import load_study
from flexfit.analyses.predictions import FREE
from flexfit.analyses.predictions.checks import check_predictions
from flexfit.analyses.summaries import simultaneous_intervals
from flexfit.config.models import Sampling
from flexfit.config.study import Config
from flexfit.errors import FlexfitError
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.free_play import play
from flexfit.tasks import INDICES
from flexfit.tasks.task import task_of

CENTRE = [0.8, 0.4, 1]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def study_of(table, **config):
    table.to_csv("trials.csv", index=False)
    given = {"card_sorting": {"trials": "trials.csv"}, "models": ["attention"]} | config
    return load_study(Config.parse(given, "config"))


def played(study, parameters, sets):
    trials = study.main.trials()
    task, values = task_of(trials), np.tile([*parameters, 1.0], (len(trials.length), sets, 1))
    return task, play(study.models["attention"], task.schedule(), values, np.random.default_rng(1))


def plain_indices(session):
    cards = session[plain_attention.DIMENSIONS].to_numpy()
    hits = cards == session[["choice"]].to_numpy()
    return plain_agent.score([set(np.flatnonzero(hit)) for hit in hits], 5)


def test_the_likelihood_is_the_papers():
    table = plain_attention.people(20, CENTRE, np.random.default_rng(0), spread=1)
    study, people = study_of(table), table.groupby("participant")
    shares = people[["r", "p", "d"]].first().to_numpy() / plain_attention.HIGHEST
    likelihood = study.main.hierarchy("all", "attention").likelihood
    expected = np.log(table["chance"]).groupby(table["participant"]).sum()
    assert likelihood(ndtri(shares).T[None])[0] == pytest.approx(expected.to_numpy(), rel=1e-6)
    measured = study.main.measured.behaviour[list(INDICES)]
    assert measured.to_numpy().tolist() == [plain_indices(own) for _, own in people]


def test_free_play_gives_the_indices_of_plain_simulations():
    """The real people finish early, so the simulations need cards that they never saw."""
    rng = np.random.default_rng(0)
    deck = plain_attention.shuffled(rng)
    study = study_of(plain_attention.people(3, [0.95, 0.95, 2], rng, deck))
    assert study.main.trials().length.max() < 100
    task, simulated = played(study, slow := [0.4, 0.2, 0.7], 500)
    plain = np.array([plain_indices(plain_attention.session(slow, deck, rng)) for _ in range(400)])
    found = [task.measure(simulated)[index].mean() for index in INDICES]
    assert (abs(found - plain.mean(axis=0)) < 4 * plain.std(axis=0) / np.sqrt(400)).all()
    cards = simulated.inputs["form"][:128].argmax(axis=1) + 1
    assert cards.tolist() == [form for _, form, _ in deck * 2]


def test_a_model_gets_each_persons_rules_misses_and_early_stop():
    rng, order = np.random.default_rng(0), (2, 0, 2, 1, 0, 1)
    table = plain_attention.people(4, [0.95, 0.95, 2], rng, order=order)
    table = table[(table["participant"] != "003") | (table.groupby("participant").cumcount() < 30)]
    missed = table.index[table["correct"] == 0][0]
    task, simulated = played(
        study_of(table.assign(choice=table["choice"].drop(missed))), CENTRE, 20
    )
    assert simulated.length.tolist() == [128, 128, 128, 30]
    assert not simulated.choice[:, missed].any()
    assert np.isnan(task.measure(simulated)["TE"]).all(axis=0).tolist() == [False] * 3 + [True]

    matches = np.stack([simulated.inputs[d].argmax(axis=1) + 1 for d in plain_attention.DIMENSIONS])
    for choice, outcome, errors in zip(
        simulated.choice, simulated.outcome, task.measure(simulated)["TE"][:, 1], strict=True
    ):
        category = run = 0
        for trial in range(128, 256):
            if category == 6:
                assert choice[trial] == 0
                continue
            right = choice[trial] == matches[order[category], trial]
            assert outcome[trial] == (1 if right else -1)
            category, run = (
                (category + 1, 0) if right and run == 9 else (category, (run + 1) * right)
            )
        assert errors == (outcome[128:256] < 0).sum()


def test_a_planted_difference_in_p_is_found_and_the_indices_are_reproduced():
    rng, centres = np.random.default_rng(2027), {"low": [0.8, 0.2, 1], "high": [0.8, 0.5, 1]}
    table = pd.concat(plain_attention.people(16, c, rng).assign(arm=g) for g, c in centres.items())
    table["participant"] = table["arm"] + table["participant"]
    analysis = study_of(table, groups={"by": "arm", "contrast": {"arm": ["low", "high"]}}).main
    fits = {g: fit_hierarchy(analysis.hierarchy(g, "attention"), Sampling(), 1) for g in centres}
    assert all(fit.converged for fit in fits.values())
    first, second = (fit.draws("population_mean", 4000)[..., 0] for fit in fits.values())
    low, high = simultaneous_intervals(first - second)
    assert ((low > 0) | (high < 0)).tolist() == [False, True, False]
    assert low[1] < -0.3 < high[1]

    checks = check_predictions(fits["low"], None, seed=1)[0].predicted_behaviour
    free = checks[checks["method"] == FREE].set_index("measure").loc[list(INDICES)]
    assert free["observed"]["TE"] == (table.query("arm == 'low'")["correct"] == 0).sum() / 16
    assert (abs(free["observed"] - free["mean"]) <= 3 * free["sd"]).all()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"models": ["rw"]}, "never looks at the cards"),
        ({"models": ["inner_speech"], "covariates": ["age"]}, "without a trial-level model"),
        ({"task": {"trials": 10}}, "'task' does not apply to card_sorting"),
        ({"card_sorting": {"indices": "i.csv"}}, "without `trials`"),
        ({"models": [{"name": "inner_speech", "parameters": {"mu": {"fixed": 1}}}]}, "simulations"),
        ({"models": ["inner_speech"], "groups": {"by": "p"}}, "in three people or more"),
    ],
)
def test_models_that_cannot_be_fitted_are_refused(config, message):
    with pytest.raises(FlexfitError, match=message):
        study_of(plain_attention.people(3, CENTRE, np.random.default_rng(0)), **config)
