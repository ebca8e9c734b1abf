from dataclasses import replace

import numpy as np
import pytest

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.models.cards import load_model
from flexfit.models.free_play import play
from flexfit.tasks.bandits.schedules import Feedback, Game
from flexfit.tasks.bandits.task import Task, contradictions


def one_run(choice, outcome, correct=()):
    series = np.array([[0], [0], [len(choice)]])
    choice, outcome, correct = (np.array(values, np.int8) for values in (choice, outcome, correct))
    return Trials(["p"], [""], *series, choice, outcome, correct=correct, options=3)


def test_unchosen_options_win_as_often_as_the_group_did_when_right_or_wrong():
    task = Task(one_run([1, 1, 2, 3, 3, 2], [1, -1, -1, 1, -1, -1], [1, 1, 1, 2, 2, 3]))
    found = task.schedule().win_chance
    assert found[[0, 2, 3]].tolist() == [[1, 1 / 4, 1 / 4], [1 / 2, 0, 1 / 4], [1 / 4, 1 / 2, 1]]
    assert "a correct or an incorrect choice" in task.describe_recorded_feedback()


def test_with_no_correct_option_a_loss_leaves_the_win_to_the_others():
    task = Task(one_run([1, 2, 3], [1, -1, -1]))
    assert task.schedule().win_chance.tolist() == [[1, 0, 0], [0.5, 0, 0.5], [0.5, 0.5, 0]]
    assert "one of the others" in task.describe_recorded_feedback()


def test_where_wins_are_rare_each_option_pays_at_its_own_rate():
    task = Task(one_run([1, 1, 0, 2, 2, 2], [1, -1, 0, -1, -1, -1]))
    found = task.schedule().win_chance
    assert found[[0, 3]] == pytest.approx(np.array([[1, 0, 1 / 5], [1 / 2, 0, 1 / 5]]))
    assert "this option paid" in task.describe_recorded_feedback()


def test_a_criterion_moves_through_three_options_and_ends_the_run():
    criterion = {"block_trials": (2, 2), "correct_in_a_row": 2, "max_reversals": 3}
    design = TaskDesign(trials=9, first_correct="b", win_probability=1, criterion=criterion)
    schedule = Task(Trials.planned(["p"], [""], options=3), design).schedule()
    game = Game(schedule, 1, lambda rows: np.full((1, 1), 0.5))
    answers = [
        game.feedback(slice(None), np.array([trial]), np.array([[choice]]), trial == 0)
        for trial, choice in enumerate([2, 2, 3, 1, 3, 3, 1, 1, 2])
    ]
    choice, outcome, correct, _ = np.squeeze(answers).T.tolist()
    assert correct == [2, 2, 3, 3, 3, 3, 1, 1, 0]
    assert outcome == [1, 1, 1, -1, 1, 1, 1, 1, 0] and choice[-2:] == [1, 0]


def feedback(schedule, choices, sets=1):
    """Of one series, as (trial, set)."""
    rng = np.random.default_rng(0)
    game = schedule.game(sets, lambda rows: rng.random((1, sets)))
    answers = [
        game.feedback(slice(None), np.array([trial]), np.full((1, sets), choice), trial == 0)
        for trial, choice in enumerate(choices)
    ]
    return Feedback(*np.array(answers)[:, :, 0].swapaxes(0, 1))


def test_the_recorded_option_pays_whatever_is_chosen():
    real = replace(one_run([1, 1, 2], [1, -1, -1]), inputs={"paid": np.eye(3)[[0, 2, 0]]})
    found = feedback(Task(real).schedule(), [2, 3, 3], 20)
    assert (found.paid.T == [1, 3, 1]).all() and (found.outcome.T == [-1, 1, -1]).all()


def test_one_option_pays_in_a_designed_task():
    design = TaskDesign(trials=2, first_correct="b", win_probability=0.7)
    found = feedback(Task(one_run([1], [1]), design).schedule(), [2, 3], 4000)
    assert ((found.paid == found.choice) == (found.outcome > 0)).all()
    for paid in found.paid:
        assert np.bincount(paid)[1:] / 4000 == pytest.approx([0.15, 0.7, 0.15], abs=0.025)


def test_amounts_are_replayed_or_drawn_from_like_choices():
    real = one_run([1, 1, 2, 2, 1, 3], [9, 8, 2, -4, -1, 0], [1] * 6)
    schedule = Task(real).schedule()
    assert (real.outcome == feedback(schedule, real.choice, 9).outcome.T).all()
    assert set(feedback(schedule, [1] * 6, 200).outcome.ravel()) == {9, 8, -1}
    assert set(feedback(schedule, [2] * 6, 200).outcome.ravel()) == {2, -4, 0}


def test_a_designed_task_keeps_inputs_and_blocks():
    sizes, blocks = np.arange(9).reshape(3, 3), np.array([0, 0, 1])
    real = replace(one_run([1] * 3, [1] * 3), inputs={"m": sizes}, block=blocks)
    planned = Task(real, TaskDesign(trials=5)).schedule().trials
    assert planned.inputs["m"][:, 0].tolist() == [0, 3, 6, 0, 3]
    assert planned.block.tolist() == [0, 0, 1, 1, 1]


LEARNER = one_run([1, 1, 3, 2, 2, 3, 3], [1] * 7, [1, 1, 2, 2, 2, 3, 3])


def criterion_task(**changes):
    criterion = {"correct_in_a_row": 2, "block_trials": (1, 1), "max_reversals": None}
    return TaskDesign(trials=30, criterion=criterion | changes)


@pytest.mark.parametrize(("most", "length"), [(None, 7), (4, 7), (3, 30)])
def test_a_simulated_run_lasts_as_the_real_one_did_unless_reversals_ended_it(most, length):
    schedule = Task(LEARNER, criterion_task(max_reversals=most)).schedule()
    assert schedule.trials.length.tolist() == [length]


@pytest.mark.parametrize(
    ("key", "value"), [("correct_in_a_row", 3), ("block_trials", (6, 10)), ("max_reversals", 1)]
)
def test_a_criterion_that_the_trials_contradict_is_refused(key, value):
    assert not contradictions(criterion_task(), LEARNER)
    (problem,) = contradictions(criterion_task(**{key: value}), LEARNER)
    assert problem.startswith(f"task.criterion.{key}")


def test_simulated_reversals_are_counted_as_the_game_triggered_them():
    task = Task(Trials.planned(["p"], [""]), criterion_task(max_reversals=8))
    values = np.tile([0.6, 2, 0], (1, 200, 1))
    played = play(load_model("cu"), task.schedule(), values, np.random.default_rng(0))
    marks = ["".join(map(str, row)) for row in played.chose_correct.astype(int)]
    found = task.measure(played)
    assert found["reversals"][:, 0].tolist() == [row.count("11") for row in marks]
    assert found["trials_to_criterion"][:, 0].tolist() == [row.index("11") + 2 for row in marks]
    assert found["reversals"].min() < found["reversals"].max() == 8
