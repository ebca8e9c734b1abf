"""Schedules of feedback, and how one answers those who play it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials

type Rows = NDArray | slice  # of series
type Noise = Callable[[Rows], NDArray]  # uniform numbers for those series, as (series, set)


@dataclass(frozen=True)
class Schedule:
    trials: Trials  # a player misses the trials that are missed here
    win_chance: NDArray  # as (trial, option)
    design: TaskDesign | None = None
    amounts: NDArray | None = None  # of a loss and a win, as (trial, option, 2); by default ∓1

    def game(self, sets: int, noise: Noise) -> Game:
        return Game(self, sets, noise)

    def repeated(self, times: int) -> Schedule:
        trials = self.trials.of_series(np.tile(np.arange(len(self.trials.length)), times))
        amounts = None if self.amounts is None else np.tile(self.amounts, (times, 1, 1))
        win_chance = np.tile(self.win_chance, (times, 1))
        return replace(self, trials=trials, win_chance=win_chance, amounts=amounts)


class Feedback(NamedTuple):
    """Of one trial for each player, coded as in `Trials`."""

    choice: NDArray
    outcome: NDArray
    correct: NDArray
    paid: NDArray  # the option that won, from 1; it holds only where just one does


class Game:
    """A schedule under way, for players side by side as (series, set).

    A player's options are the schedule's, moved round by `turn` places. That is how a run starts
    with another option correct, and how it reverses on a criterion.
    """

    def __init__(self, schedule: Schedule, sets: int, noise: Noise) -> None:
        self._schedule, self._noise, design = schedule, noise, schedule.design
        self._criterion = design.criterion if design else None
        first = design.first_correct if design else "a"
        self.follows_first_choice = first == "first_choice"
        shape, every = (len(schedule.trials.length), sets), slice(None)
        drawn = noise(every) * schedule.trials.options
        self._turn = np.full(shape, {"a": 0, "b": 1}.get(first or "", drawn), np.int8)
        self._streak, self._reversals = np.zeros((2, *shape), dtype=int)
        self._left = self._streak + self._block_length(every)

    def _block_length(self, rows: Rows) -> NDArray:
        least, most = self._criterion.block_trials if self._criterion else (0, 0)
        return least + (self._noise(rows) * (most - least + 1)).astype(int)

    def feedback(self, rows: Rows, trials: NDArray, choice: NDArray, is_first: bool) -> Feedback:
        """What these series' next trials bring to those who choose so."""
        planned, criterion = self._schedule.trials, self._criterion
        if is_first and self.follows_first_choice:
            self._turn[rows] = choice - 1
        turn, correct = self._turn[rows], planned.correct[trials, None]
        scheduled = _wrap(choice - 1 - turn, planned.options)
        won, paid = self._draw(rows, trials, scheduled)
        paid = 1 + _wrap(paid + turn, planned.options)
        amounts, outcome = self._schedule.amounts, 2 * won.astype(np.int8) - 1
        if amounts is not None:
            outcome = amounts[trials[:, None], scheduled, won.astype(np.int8)]
        answered = planned.choice[trials, None] > 0
        correct = (correct > 0) * (1 + _wrap(correct - 1 + turn, planned.options))
        if criterion:
            # A run that has ended goes on as missed trials, with no correct option.
            answered = answered & (self._reversals[rows] < (criterion.max_reversals or np.inf))
            correct *= answered
            streak = (self._streak[rows] + 1) * (choice == correct)
            left = self._left[rows] - 1
            reverses = (streak >= criterion.correct_in_a_row) & (left <= 0)
            self._turn[rows] = _wrap(turn + reverses, planned.options)
            self._streak[rows] = streak * ~reverses
            self._left[rows] = np.where(reverses, self._block_length(rows), left)
            self._reversals[rows] += reverses
        return Feedback(choice * answered, outcome * answered, correct, paid)

    def _draw(self, rows: Rows, trials: NDArray, chosen: NDArray) -> tuple[NDArray, NDArray]:
        """Whether the chosen option wins, and which does, counting the schedule's from 0."""
        chances, noise = self._schedule.win_chance[trials], self._noise(rows)
        options, passed = chances.shape[1], np.zeros_like(chosen)
        # The options share out the unit interval, the chosen one first.
        for option in range(options):
            is_chosen = chosen == option
            for edge in np.roll(chances, -option, axis=1).cumsum(axis=1).T[:-1, :, None]:
                passed += is_chosen & (noise >= edge)
        return passed == 0, _wrap(chosen + passed, options)


def _wrap(places: NDArray, options: int) -> NDArray:
    """As `places % options`, which NumPy does not run in the processor's vectors."""
    return places - places // options * options
