from itertools import groupby

import made_up
import numpy as np
import plain
import pytest
from scipy.special import softmax

import flexfit
from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.models.cards import load_model
from flexfit.models.free_play import expected_accuracy, play
from flexfit.models.play import regressors
from flexfit.tasks.bandits.schedules import Schedule
from flexfit.tasks.bandits.task import Task

TASK = TaskDesign(
    trials=30, reversals_after=[15], first_correct="first_choice", win_probability=0.75
)
P = {"eta": 0.4, "beta": 2.0, "alpha": 0.2}
SCHEDULE = Task(Trials.planned(["p"], [""]), TASK).schedule()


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
    played = play(model, SCHEDULE, values.repeat(6000, axis=1), rng)
    assert played.chose_correct.mean(axis=0) == pytest.approx(expected, abs=0.035)
    found = expected_accuracy(model, SCHEDULE, values, 20_000, seed=1)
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
    frame = made_up.learners(30)
    frame.loc[5, ["choice", "outcome"]] = np.nan
    real, values = Trials.from_frame(frame), np.tile(list(P.values()), (30, 40, 1))
    played = play(load_model("cu"), Task(real).schedule(), values, np.random.default_rng(1))
    same = played.choice == real.choice
    assert (played.outcome == real.outcome)[same].all()
    assert not played.choice[:, 5].any() and np.delete(played.choice, 5, axis=1).all()
    assert (played.outcome[~same & played.chose_correct] > 0).mean() == pytest.approx(0.8, abs=0.03)


def three_options_by_hand(rng, design):
    """Rescorla-Wagner, with the correct option moving on at each reversal."""
    value, right, hits = np.zeros(3), rng.integers(3), []
    for trial in range(design.trials):
        right = (right + (trial in design.reversals_after)) % 3
        weights = np.exp(3 * value).cumsum()
        choice = np.searchsorted(weights, rng.random() * weights[-1])
        outcome = 1 if rng.random() < (0.8 if choice == right else 0.1) else -1
        value[choice] += 0.5 * (outcome - value[choice])
        hits.append(choice == right)
    return hits


def test_free_play_among_three_options_matches_a_plain_simulation():
    rng, design = np.random.default_rng(0), TaskDesign(trials=18, reversals_after=[6, 12])
    expected = np.mean([three_options_by_hand(rng, design) for _ in range(3000)], axis=0)
    model, values = load_model("rw", options=3), np.array([[[0.5, 3]]])
    schedule = Task(Trials.planned(["p"], [""], options=3), design).schedule()
    played = play(model, schedule, values.repeat(6000, axis=1), rng)
    assert played.chose_correct.mean(axis=0) == pytest.approx(expected, abs=0.045)
    assert np.bincount(played.correct[:, 0])[1:] == pytest.approx(2000, abs=150)
    assert (played.reversal == np.isin(range(18), [6, 12])).all()
    found = expected_accuracy(model, schedule, values, 10_000, seed=1)
    assert found.item() == pytest.approx(expected.mean(), abs=0.015)


def offers_in_blocks(rng, n=24):
    """One run among three options, with rewards on offer and a change of block in the middle."""
    paid = np.eye(3)[rng.integers(3, size=n)]
    inputs = {"paid": paid, "magnitude": rng.random((n, 3))}
    every, block = np.ones(n, np.int8), np.arange(n) * 2 // n
    lone = np.array([[0], [0], [n]])
    trials = Trials(["p"], ["early", "late"], *lone, every, every, inputs, block, options=3)
    return Schedule(trials, paid)


def test_free_play_reads_offers_and_what_paid_and_keeps_its_beliefs_across_blocks():
    """This learner's beliefs do not depend on its choices, so its chances are known exactly."""
    rng = np.random.default_rng(0)
    schedule, by_block = offers_in_blocks(rng), np.array([[0.1, 0.8, 9], [0.7, 0.5, 5]])
    inputs, belief, expected = schedule.trials.inputs, np.full(3, 0.5), []
    for trial, (eta, weight, beta) in enumerate(by_block[schedule.trials.block]):
        expected.append(
            softmax(beta * (weight * belief + (1 - weight) * inputs["magnitude"][trial]))
        )
        belief += eta * (inputs["paid"][trial] - belief)
    model, values = load_model("magnitude", 3), by_block[:, None, None].repeat(8000, axis=2)
    played = play(model, schedule, values, rng)
    shares = np.eye(3)[played.choice - 1].mean(axis=0)
    assert shares == pytest.approx(np.array(expected), abs=0.025)
    assert (played.inputs["paid"] == inputs["paid"]).all()
    found = regressors(model, schedule.trials, values[:, :, :1])
    assert model.regressor_names[:3] == ["chance_a", "chance_b", "chance_c"]
    assert pytest.approx(np.array(expected)) == found.mean[:3].T
    rates = found.total[model.regressor_names.index("learning_rate")]
    assert rates.ravel() == pytest.approx([12 * 0.1, 12 * 0.7])


def test_a_planned_task_among_three_options_records_what_paid():
    design = TaskDesign(trials=18, reversals_after=[6, 12])
    schedule = Task(Trials.planned(["p"], [""], options=3), design).schedule()
    values = np.tile([0.3, 0.5, 1, 8], (1, 200, 1))
    played = play(load_model("vkf", 3), schedule, values, np.random.default_rng(0))
    paid = 1 + played.inputs["paid"].argmax(axis=-1)
    assert ((paid == played.choice) == (played.outcome > 0)).all()
    assert played.chose_correct[:, 3:6].mean() > 0.6
