"""Lets a model make its own choices and history. `values` are as in `play.py`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.models.cards import Model
from flexfit.models.play import Agents, draw, steps
from flexfit.tasks.bandits.schedules import Feedback, Rows, Schedule

AGENTS_AT_ONCE = 16_000  # few enough to stay in the processor's cache


def _turns(
    model: Model, schedule: Schedule, values: NDArray, seed: int, shared_noise: bool = False
) -> Iterator[tuple[Rows, NDArray, NDArray, Feedback]]:
    """Position by position: the series, their trials, the options' chances and the feedback."""
    agents, rng = Agents(model, schedule.trials, values), np.random.default_rng(seed)
    length, sets = schedule.trials.length, values.shape[-2]

    def noise(rows: Rows) -> NDArray:
        return rng.random((len(length[rows]), 1 if shared_noise else sets))

    game = schedule.game(sets, noise)
    for position, (rows, trials) in enumerate(steps(length)):
        chances = agents.chances(rows, trials)
        found = game.feedback(rows, trials, draw(chances, noise(rows)), is_first=position == 0)
        if game.follows_first_choice and position == 0:
            chances = np.ones_like(chances)  # whichever is chosen is surely correct
        paid = (found.paid == option for option in range(1, model.options + 1))
        agents.learn(rows, found.choice, found.outcome, paid)
        yield rows, trials, chances, found


def play(model: Model, schedule: Schedule, values: NDArray, rng: np.random.Generator) -> Trials:
    """A simulated set of the schedule's trials for each set of values."""
    planned = schedule.trials
    shape = len(planned.choice), values.shape[-2]
    codes = np.empty((3, *shape), np.int8)
    outcome = np.empty(shape, np.int8 if schedule.amounts is None else float)
    for _, trials, _, found in _turns(model, schedule, values, int(rng.integers(2**31))):
        codes[:, trials] = np.broadcast_arrays(found.choice, found.correct, found.paid)
        outcome[trials] = found.outcome
    by_set: NDArray = np.ascontiguousarray(codes.swapaxes(1, 2))
    choice, correct, paid = by_set
    # Correct options that are the same in every set are then measured only once.
    correct = correct[0] if (correct == correct[0]).all() else correct
    inputs = dict(planned.inputs)
    if "paid" in inputs or (schedule.design and model.options > 2):
        inputs["paid"] = np.eye(model.options, dtype=np.int8)[paid - 1]
    return replace(planned, choice=choice, outcome=outcome.T.copy(), correct=correct, inputs=inputs)


def expected_accuracy(
    model: Model, schedule: Schedule, values: NDArray, repetitions: int, seed: int
) -> NDArray:
    """The mean chance of a correct choice in free play, as (series, set).

    The sets share their random numbers, so that they differ by their parameters alone.
    """
    totals = np.zeros((2, *values.shape[:2]))  # of the chances, and of the trials
    at_once = max(1, AGENTS_AT_ONCE // totals[0].size)  # repetitions
    for first in range(0, repetitions, at_once):
        times = min(at_once, repetitions - first)
        copies = np.tile(values, (times, 1, 1))
        sums = np.zeros((2, *copies.shape[:2]))
        turns = _turns(model, schedule.repeated(times), copies, seed + first, shared_noise=True)
        for rows, _, chances, (choice, _, correct, _) in turns:
            scored = correct * (choice > 0)
            for option, chance in enumerate(chances, 1):
                sums[0, rows] += chance * (scored == option)
            sums[1, rows] += scored > 0
        totals += sums.reshape(2, times, *values.shape[:2]).sum(axis=1)
    return totals[0] / totals[1]
