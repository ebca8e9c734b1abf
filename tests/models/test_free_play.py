from itertools import groupby

import made_up
import numpy as np
import pandas as pd
import plain
import pytest
from scipy.special import ndtr, ndtri

import flexfit
from flexfit.analyses.optimal.tables import find_optimal
from flexfit.cli import simulate
from flexfit.config.task import TaskDesign
from flexfit.errors import FlexfitError
from flexfit.inference.cohorts import probit_scale
from flexfit.locations import bundled
from flexfit.models.cards import load_model
from flexfit.models.play import expected_accuracy, play
from flexfit.tasks.bandits.schedules import designed_schedule, feedback_rates, recorded_schedule

TASK = TaskDesign(
    trials=30, reversals_after=[15], first_correct="first_choice", win_probability=0.75
)
P = {"eta": 0.4, "beta": 2.0, "alpha": 0.2}


def accuracy_by_hand(rng):
    gap, right, hits = 0.0, None, []
    for trial in range(30):
        choice = 1 if rng.random() < plain.sigmoid(P["beta"] * (gap - P["alpha"])) else -1
        right = choice if trial == 0 else -right if trial == 15 else right
        outcome = 1 if (rng.random() < 0.75) == (choice == right) else -1
        gap += P["eta"] * (2 * choice * outcome - gap)
        hits.append(choice == right)
    return hits


def test_free_play_matches_a_plain_simulation():
    rng, model, values = np.random.default_rng(0), load_model("cu"), np.array([[list(P.values())]])
    expected = np.mean([accuracy_by_hand(rng) for _ in range(6000)], axis=0)
    played = play(model, designed_schedule(TASK), values.repeat(6000, axis=1), seed=1)
    assert (played.chose_a == played.a_was_correct).mean(axis=0) == pytest.approx(
        expected, abs=0.035
    )
    found = expected_accuracy(model, designed_schedule(TASK), values, 20_000, seed=1)
    assert found.item() == pytest.approx(expected.mean(), abs=0.005)


def test_a_fixed_sequence_misleads_on_just_its_trials():
    trials = flexfit.simulate(
        "cu", made_up.LEARNERS, 20, made_up.TASK | {"misleading_trials": [3, 44]}
    )
    misled = (trials["choice"] == trials["correct_option"]) != (trials["outcome"] > 0)
    assert (misled == trials["trial"].isin([3, 44])).all()


def test_a_criterion_task_reverses_as_described():
    task = {"trials": 240, "win_probability": 0.75, "criterion": {}}
    least = []
    for _, run in flexfit.simulate("cu", made_up.LEARNERS, 40, task).groupby("participant"):
        pairs = zip(run["correct_option"], run["choice"], strict=True)
        blocks = [
            "".join("x."[a != b] for a, b in block) for _, block in groupby(pairs, lambda p: p[0])
        ]
        assert len(blocks) == 12 or len(run) == 240
        for block in blocks[:-1]:
            assert len(block) >= 6 and block.endswith("xxx") and "xxx" not in block[7:-1]
            least.append(len(block))
    assert {6, 7, 8, 9, 10} <= set(least)


def test_recorded_schedules_replay_the_real_feedback():
    trials = made_up.learners(30)
    trials.loc[5, ["choice", "outcome"]] = np.nan
    played = play(
        load_model("cu"),
        recorded_schedule(trials, feedback_rates(trials)),
        np.tile(list(P.values()), (30, 40, 1)),
        1,
    )
    same = played.answered & (played.chose_a == (trials["choice"] == 1).to_numpy())
    assert (played.won == (trials["outcome"] > 0).to_numpy())[same].all()
    assert not played.answered[:, 5].any()
    right = played.chose_a == played.a_was_correct
    assert played.won[played.answered & ~same & right].mean() == pytest.approx(0.8, abs=0.03)


def test_populations_have_the_stated_mean_and_sd():
    mu, sigma = probit_scale("alpha", -0.014, 0.319, (-0.5, 0.5))
    people = ndtr(mu + sigma * ndtri((np.arange(20_000) + 0.5) / 20_000)) - 0.5
    assert (people.mean(), people.std()) == pytest.approx((-0.014, 0.319), abs=1e-4)
    with pytest.raises(FlexfitError, match="lower the SD"):
        probit_scale("eta", 0.1, 0.4, (0, 1))


def test_the_search_finds_the_top_of_a_fine_grid():
    model, schedule = load_model("cu"), designed_schedule(TASK)
    found = find_optimal(model, pd.DataFrame([P], ["g"]), schedule, seed=1).optimal_parameters.iloc[
        0
    ]
    grid = np.c_[np.linspace(0, 1, 51), np.tile([P["beta"], P["alpha"]], (51, 1))]
    curve = expected_accuracy(model, schedule, grid[None], 30_000, seed=2)[0]
    assert np.interp(found["optimum"], grid[:, 0], curve) > curve.max() - 0.001
    assert found["accuracy_at_estimate"] == pytest.approx(curve[20], abs=0.005)


@pytest.mark.parametrize("name", ["example", "crawley2020", "weiss2021"])
def test_the_shipped_cohorts_come_from_their_designs(name, tmp_path):
    (tmp_path / "design.yaml").write_bytes(bundled(f"data/{name}/design.yaml").read_bytes())
    simulate(tmp_path / "design.yaml")
    shipped = sorted(bundled(f"data/{name}").glob("*.csv"))
    assert len(shipped) >= 3
    for path in shipped:
        assert (tmp_path / path.name).read_text() == path.read_text()
