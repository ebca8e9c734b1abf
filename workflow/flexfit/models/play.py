"""Runs a model forward in NumPy, along real trials or by its own choices.

`values` always holds parameter sets on their natural scale, as (series, set, parameter). Under the
`guessing` part a last column is 1 where the series is a guess.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.models import graph
from flexfit.models.cards import Model
from flexfit.tasks.bandits.schedules import Schedule

AGENTS_AT_ONCE = 16_000  # few enough to stay in the processor's cache


class Agents:
    """Learners side by side, as (series, set). Each call serves the series in `rows`."""

    def __init__(self, model: Model, values: NDArray, watched: Sequence[graph.Term] = ()) -> None:
        learner = model.learner
        self._options, self._guesses = model.options, values[..., len(model.parameters) :]
        read = learner.reads([*learner.chances, *watched])
        state = [node for node in read if node in learner.start]
        self._state = [node.name for node in state]
        self.columns = [n.name for n in read if n not in state and n.name not in model.parameters]
        self._choose = graph.on_arrays(learner.chances)
        self._learn = graph.on_arrays([*(learner.updated[node] for node in state), *watched])
        self._parameters = self._by_name(model, values)
        start = graph.on_arrays([learner.start[node] for node in state])(self._parameters)
        self._now = self._parameters | {
            name: np.broadcast_to(first, values.shape[:2]).astype(float)
            for name, first in zip(self._state, start, strict=True)
        }

    @staticmethod
    def _by_name(model: Model, values: NDArray) -> dict[str, NDArray]:
        columns = np.array(np.moveaxis(values, -1, 0), dtype=float, order="C")
        return dict(zip(model.parameters, columns, strict=False))

    def change(self, rows: NDArray, values: NDArray) -> None:
        """Gives these series other parameters, and keeps what they have learnt."""
        for column, own in enumerate(self._parameters.values()):
            own[rows] = values[..., column]

    def _symbols(self, rows: NDArray | slice, trial: Mapping[str, NDArray]) -> dict[str, NDArray]:
        return {name: values[rows] for name, values in self._now.items()} | dict(trial)

    def chances(self, rows: NDArray | slice, inputs: Mapping[str, NDArray]) -> NDArray:
        """Of each option, along a new first axis."""
        chances = np.stack(np.broadcast_arrays(*self._choose(self._symbols(rows, inputs))))
        if self._guesses.size:
            return np.where(self._guesses[rows][..., 0], 1 / self._options, chances)
        return chances

    def learn(self, rows: NDArray | slice, trial: Mapping[str, NDArray]) -> list[NDArray]:
        """Returns the watched terms. Where the choice is 0, nothing is learnt."""
        found = self._learn(symbols := self._symbols(rows, trial))
        shape, answered = symbols["beta"].shape, trial["choice"] > 0
        watched = [np.broadcast_to(term, shape).copy() for term in found[len(self._state) :]]
        # All are worked out before any is stored, since one may be a view of another's old value.
        new = [np.where(answered, x, symbols[n]) for n, x in zip(self._state, found, strict=False)]
        for name, values in zip(self._state, new, strict=True):
            self._now[name][rows] = values
        return watched


def steps(length: NDArray) -> Iterator[tuple[NDArray | slice, NDArray]]:
    """For each position, the series that reach it and the index of their trial there."""
    offset = np.cumsum(length) - length
    for position in range(length.max()):
        rows = slice(None) if position < length.min() else np.flatnonzero(length > position)
        yield rows, offset[rows] + position


def draw(chances: NDArray, noise: NDArray) -> NDArray:
    """An option, from 1."""
    return 1 + (noise > chances[:-1].cumsum(axis=0)).sum(axis=0, dtype=np.int8)


def replay(
    model: Model, series: Trials, values: NDArray, watched: Sequence[graph.Term] = ()
) -> Iterator[tuple[NDArray, NDArray, list[NDArray]]]:
    """Position by position: the trials, their options' chances, and the watched terms.

    Where conditions change within a series, `values` has a further first axis for them.
    """
    carried = series.block is not None
    every = np.arange(len(series.length))
    agents = Agents(model, values[series.condition, every] if carried else values, watched)
    columns = {name: series.column(name)[:, None] for name in {"choice", *agents.columns}}
    for rows, trials in steps(series.length):
        if carried:
            agents.change(every[rows], values[series.trial_condition[trials], every[rows]])
        trial = {name: column[trials] for name, column in columns.items()}
        yield trials, agents.chances(rows, trial), agents.learn(rows, trial)


def predict(model: Model, series: Trials, values: NDArray, seed: int) -> NDArray:
    """The option drawn on each trial, given the real history before it, as (set, trial)."""
    rng = np.random.default_rng(seed)
    drawn = np.empty((len(series.choice), values.shape[-2]), dtype=np.int8)
    for trials, chances, _ in replay(model, series, values):
        drawn[trials] = draw(chances, rng.random(chances.shape[1:]))
    return np.ascontiguousarray(drawn.T)


@dataclass(frozen=True)
class Regressors:
    """Over sets, as (regressor, trial); and over answered trials, as (regressor, series, set)."""

    mean: NDArray
    sd: NDArray
    total: NDArray


def regressors(model: Model, series: Trials, values: NDArray) -> Regressors:
    terms = list((model.learner.at_choice | model.learner.at_feedback).values())
    mean, sd = np.zeros((2, len(terms), len(series.choice)))
    total = np.zeros((len(terms), *values.shape[-3:-1]))
    for trials, _, watched in replay(model, series, values, terms):
        now, answered = np.stack(watched), series.choice[trials] > 0
        with np.errstate(invalid="ignore"):  # feedback's regressors mean nothing on a miss
            mean[:, trials] = now.mean(axis=-1)
            sd[:, trials] = now.std(axis=-1, ddof=min(1, now.shape[-1] - 1))
        total[:, np.searchsorted(series.offset, trials[answered], "right") - 1] += now[:, answered]
    return Regressors(mean, sd, total)


@dataclass(frozen=True)
class Played:
    """Booleans as (set, trial)."""

    chose_a: NDArray
    answered: NDArray
    won: NDArray
    a_was_correct: NDArray


def _freely(
    model: Model, schedule: Schedule, values: NDArray, seed: int, shared_noise: bool = False
) -> Iterator[tuple[NDArray, NDArray, Played]]:
    """Position by position: the trials, the chance of A, and what happened, as (trial, set)."""
    agents, rng, shape = Agents(model, values), np.random.default_rng(seed), values.shape[:2]

    def noise(rows: NDArray | slice = slice(None)) -> NDArray:
        return rng.random((len(schedule.length[rows]), 1 if shared_noise else shape[1]))

    def block_length(rows: NDArray | slice = slice(None)) -> NDArray:
        least, most = schedule.criterion_block
        return least + (noise(rows) * (most - least + 1)).astype(int)

    target_is_a = np.broadcast_to(noise() < schedule.chance_target_is_a, shape).copy()
    streak, reversals = np.zeros((2, *shape), dtype=int)
    left = streak + block_length()
    for position, (rows, trials) in enumerate(steps(schedule.length)):
        chance_of_a = agents.chances(rows, {})[0]
        chose_a = noise(rows) < chance_of_a
        answered = schedule.answered[trials, None] & (
            reversals[rows] < (schedule.reversal_limit or 1)
        )
        if schedule.target_is_first_choice and position == 0:
            target_is_a[rows], chance_of_a = chose_a, chose_a  # so that it scores as surely correct
        chose_target = chose_a == target_is_a[rows]
        chances = schedule.target_win_chance[trials, None], schedule.other_win_chance[trials, None]
        won = noise(rows) < np.where(chose_target, *chances)
        a_is_correct = target_is_a[rows] == (schedule.target_is_correct[trials, None] > 0)
        agents.learn(rows, {"choice": answered * (2 - chose_a), "outcome": 2.0 * won - 1})
        yield (
            trials,
            chance_of_a,
            Played(chose_a & answered, answered, won & answered, a_is_correct),
        )
        if schedule.reversal_limit:
            streak[rows] = (streak[rows] + 1) * (chose_target & answered)
            left[rows] -= 1
            reverses = (streak[rows] >= schedule.criterion_streak) & (left[rows] <= 0)
            target_is_a[rows] ^= reverses
            streak[rows] *= ~reverses
            left[rows] = np.where(reverses, block_length(rows), left[rows])
            reversals[rows] += reverses


def play(model: Model, schedule: Schedule, values: NDArray, seed: int) -> Played:
    """Let the model make its own choices and history."""
    found = np.empty((4, schedule.length.sum(), values.shape[1]), dtype=bool)
    for trials, _, now in _freely(model, schedule, values, seed):
        found[:, trials] = now.chose_a, now.answered, now.won, now.a_was_correct
    return Played(*np.ascontiguousarray(found.swapaxes(1, 2)))


def expected_accuracy(
    model: Model, schedule: Schedule, values: NDArray, repetitions: int, seed: int
) -> NDArray:
    """The mean chance of a correct choice in free play, as (series, set).

    The sets share their random numbers, so that they differ by their parameters alone.
    """
    total, count = np.zeros((2, *values.shape[:2]))
    at_once = max(1, AGENTS_AT_ONCE // total.size)  # repetitions
    for first in range(0, repetitions, at_once):
        times = min(at_once, repetitions - first)
        arrays: dict[str, Any] = {
            n: np.tile(a, times) for n, a in vars(schedule).items() if isinstance(a, np.ndarray)
        }
        repeated, copies = replace(schedule, **arrays), np.tile(values, (times, 1, 1))
        sums = np.zeros((2, *copies.shape[:2]))
        played = _freely(model, repeated, copies, seed + first, shared_noise=True)
        for (rows, _), (trials, chance, now) in zip(steps(repeated.length), played, strict=True):
            scored = now.answered & (repeated.target_is_correct[trials, None] != 0)
            sums[0, rows] += scored * np.abs(~now.a_was_correct - np.asarray(chance, float))
            sums[1, rows] += scored
        total += sums[0].reshape(times, *total.shape).sum(axis=0)
        count += sums[1].reshape(times, *total.shape).sum(axis=0)
    return total / count
