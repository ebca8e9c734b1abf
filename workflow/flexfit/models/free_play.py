"""Lets a model make its own choices and history. `values` are as in `play.py`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.models.cards import Model
from flexfit.models.play import Agents, draw, steps
from flexfit.tasks.bandits.schedules import Game, Rows, Schedule

AGENTS_AT_ONCE = 16_000  # few enough to stay in the processor's cache


def _turns(
    model: Model, schedule: Schedule, values: NDArray, seed: int, shared_noise: bool = False
) -> Iterator[tuple[Rows, NDArray, NDArray, tuple[NDArray, NDArray, NDArray]]]:
    """Position by position: the series, their trials, the options' chances and the answer."""
    agents, rng, length = Agents(model, values), np.random.default_rng(seed), schedule.trials.length

    def noise(rows: Rows) -> NDArray:
        return rng.random((len(length[rows]), 1 if shared_noise else values.shape[1]))

    game = Game(schedule, values.shape[1], noise)
    for position, (rows, trials) in enumerate(steps(length)):
        chances = agents.chances(rows, {})
        choice, outcome, _ = answer = game.answer(
            rows, trials, draw(chances, noise(rows)), is_first=position == 0
        )
        if game.follows_first_choice and position == 0:
            chances = np.ones_like(chances)  # whichever is chosen is surely correct
        agents.learn(rows, {"choice": choice, "outcome": outcome.astype(float)})
        yield rows, trials, chances, answer


def play(model: Model, schedule: Schedule, values: NDArray, rng: np.random.Generator) -> Trials:
    """A simulated set of the schedule's trials for each set of values."""
    found = np.empty((3, schedule.trials.length.sum(), values.shape[1]), dtype=np.int8)
    for _, trials, _, answer in _turns(model, schedule, values, int(rng.integers(2**31))):
        found[:, trials] = answer
    choice, outcome, correct = np.ascontiguousarray(found.swapaxes(1, 2))
    # Recorded correct options are the same in every set, and are then measured only once.
    correct = correct if schedule.design else schedule.trials.correct
    return replace(schedule.trials, choice=choice, outcome=outcome, correct=correct)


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
        for rows, _, chances, (choice, _, correct) in turns:
            scored = correct * (choice > 0)
            for option, chance in enumerate(chances, 1):
                sums[0, rows] += chance * (scored == option)
            sums[1, rows] += scored > 0
        totals += sums.reshape(2, times, *values.shape[:2]).sum(axis=1)
    return totals[0] / totals[1]
