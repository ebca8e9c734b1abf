"""Runs a model forward in NumPy, along real trials.

`values` always holds parameter sets on their natural scale, as (series, set, parameter). Under the
`guessing` part a last column is 1 where the series is a guess.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.models import graph
from flexfit.models.cards import Model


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
    # A miss changes nothing, so the first answered trial's parameters give the starting values.
    answered = np.append(np.flatnonzero(series.choice), 0)
    first = series.trial_condition[answered[np.searchsorted(answered[:-1], series.offset)]]
    agents = Agents(model, values[first, every] if carried else values, watched)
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
        total[:, series.trial_series[trials[answered]]] += now[:, answered]
    return Regressors(mean, sd, total)
