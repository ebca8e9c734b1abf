from dataclasses import replace

import made_up
import numpy as np

from flexfit.data.trials import Trials


def test_a_blank_beside_a_reversal_keeps_it(load):
    rows = [f"a,1,1,{best}" for best in ["", 1, 1, "", 2, "", 2, 1]] + ["b,1,1,", "b,1,1,2"]
    frame = load(" / ".join(["participant,choice,outcome,correct_option", *rows])).trials
    assert np.flatnonzero(Trials.from_frame(frame).reversal).tolist() == [4, 7]


def test_the_correct_option_neither_seeds_a_fit_nor_is_needed_for_one():
    frame = made_up.learners(3)
    known, unknown = (
        Trials.from_frame(frame),
        Trials.from_frame(frame.drop(columns="correct_option")),
    )
    assert known.scored.all() and not unknown.scored.any()
    assert known.digest() == unknown.digest()


def test_series_can_be_taken_in_any_order_and_twice():
    trials = made_up.random_series([2, 5, 3])
    own, some = np.split(trials.choice, [2, 7]), trials.of_series(np.array([2, 0, 2]))
    assert some.choice.tolist() == [*own[2], *own[0], *own[2]]
    assert some.position.tolist() == [0, 1, 2, 0, 1, 0, 1, 2]


def test_a_simulated_series_ends_with_the_last_trial_that_records_anything():
    choice = np.array([[1, 0, 2, 0, 0, 0, 1, 0, 0], [1] * 9])
    correct = np.array([1, 1, 1, 0, 0, 0, 0, 2, 0])
    sets = replace(made_up.random_series([4, 2, 3]), choice=choice, outcome=choice, correct=correct)
    first = sets.first_set()
    assert first.length.tolist() == [3, 1, 2] and first.choice.tolist() == [1, 0, 2, 0, 1, 0]
