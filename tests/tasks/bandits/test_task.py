import numpy as np
import pytest

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.schedules import Game
from flexfit.tasks.bandits.task import Task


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
