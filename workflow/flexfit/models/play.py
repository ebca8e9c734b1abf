"""Runs a model forward in NumPy, along real trials.

`values` always holds parameter sets on their natural scale, as (series, set, parameter). Under the
`guessing` part a last column is 1 where the series is a guess. Where parameters change within a
series, there is a further first axis for the conditions.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.models import graph
from flexfit.models.cards import Model


class Agents:
    """Learners side by side, as (series, set). Each call serves these series' next trials."""

    def __init__(
        self, model: Model, series: Trials, values: NDArray, watched: Sequence[graph.Term] = ()
    ) -> None:
        learner = model.learner
        read = learner.reads([*learner.chances, *watched])
        state = [node for node in read if node in learner.start]
        self._model, self._series, self._values = model, series, values
        self._state = [node.name for node in state]
        self._needs = model.needs
        offered = set(self._needs) - {"paid"}
        self._inputs = [node.name for node in read if node.name.partition(".")[0] in offered]
        self._choose = graph.on_arrays(learner.chances)
        self._learn = graph.on_arrays([*(learner.updated[node] for node in state), *watched])

        # A miss changes nothing, so the first answered trial's parameters give the starting values.
        answered = np.append(np.flatnonzero(series.choice), 0)
        first = answered[np.searchsorted(answered[:-1], series.offset)]
        self._condition = series.trial_condition[first]
        own = values[self._condition, np.arange(len(first))] if values.ndim == 4 else values
        self._guesses = own[..., len(model.parameters) :]
        columns = np.array(np.moveaxis(own, -1, 0), dtype=float, order="C")
        self._now = dict(zip(model.parameters, columns, strict=False))
        start = graph.on_arrays([learner.start[node] for node in state])(self._now)
        for name, value in zip(self._state, start, strict=True):
            self._now[name] = np.broadcast_to(value, own.shape[:2]).astype(float)

    def _enter_blocks(self, trials: NDArray) -> None:
        """Changes parameters where a block begins, and keeps what has been learnt."""
        rows, condition = self._series.trial_series[trials], self._series.trial_condition[trials]
        rows, condition = np.stack([rows, condition])[:, condition != self._condition[rows]]
        self._condition[rows] = condition
        for column, name in enumerate(self._model.parameters):
            self._now[name][rows] = self._values[condition, rows, :, column]

    def chances(self, rows: NDArray | slice, trials: NDArray) -> NDArray:
        """Of each option, along a new first axis."""
        if self._values.ndim == 4:
            self._enter_blocks(trials)
        self._trial = {name: values[rows] for name, values in self._now.items()}
        for name in self._inputs:
            self._trial[name] = self._series.column(name)[trials, None]
        chances = np.stack(np.broadcast_arrays(*self._choose(self._trial)))
        if self._guesses.size:
            return np.where(self._guesses[rows][..., 0], 1 / len(chances), chances)
        return chances

    def learn(
        self, rows: NDArray | slice, choice: NDArray, outcome: NDArray, paid: Iterable[NDArray]
    ) -> list[NDArray]:
        """Follows `chances`, and returns the watched terms. `paid` has a flag for each option."""
        trial = self._trial | {"choice": choice, "outcome": outcome.astype(float)}
        if "paid" in self._needs:
            trial |= {f"paid.{k}": flags.astype(float) for k, flags in enumerate(paid, 1)}
        found, shape = self._learn(trial), trial["beta"].shape
        watched = [np.broadcast_to(term, shape).copy() for term in found[len(self._state) :]]
        # All are worked out before any is stored, since one may be a view of another's old value.
        new = [np.where(choice, x, trial[n]) for n, x in zip(self._state, found, strict=False)]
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
    return sum((noise > edge for edge in accumulate(chances[:-1])), np.ones((), np.int8))


def replay(
    model: Model, series: Trials, values: NDArray, watched: Sequence[graph.Term] = ()
) -> Iterator[tuple[NDArray, NDArray, list[NDArray]]]:
    """Position by position: the trials, their options' chances, and the watched terms."""
    agents, paid = Agents(model, series, values, watched), series.inputs.get("paid")
    for rows, trials in steps(series.length):
        feedback = series.choice[trials, None], series.outcome[trials, None]
        flags = () if paid is None else paid[trials].T[..., None]
        yield trials, agents.chances(rows, trials), agents.learn(rows, *feedback, flags)


def predict(model: Model, series: Trials, values: NDArray, seed: int) -> NDArray:
    """The option drawn on each trial, given the real history before it, as (set, trial)."""
    rng = np.random.default_rng(seed)
    drawn = np.empty((len(series.choice), values.shape[-2]), dtype=np.int8)
    for trials, chances, _ in replay(model, series, values):
        drawn[trials] = draw(chances, rng.random(chances.shape[1:]))
    return np.ascontiguousarray(drawn.T)


@dataclass(frozen=True)
class Regressors:
    mean: NDArray  # over sets, as (regressor, trial)
    sd: NDArray
    total: NDArray  # over answered trials, as (regressor, series, condition, set)
    values: NDArray  # means over sets, as (option, trial)


def regressors(model: Model, series: Trials, values: NDArray) -> Regressors:
    learner = model.learner
    terms = [*(learner.at_choice | learner.at_feedback).values(), *learner.values]
    mean, sd = np.zeros((2, len(terms), len(series.choice)))
    total = np.zeros((len(terms), len(series.length), len(series.conditions), values.shape[-2]))
    for trials, _, watched in replay(model, series, values, terms):
        now, answered = np.stack(watched), series.choice[trials] > 0
        with np.errstate(invalid="ignore"):  # feedback's regressors mean nothing on a miss
            mean[:, trials] = now.mean(axis=-1)
            sd[:, trials] = now.std(axis=-1, ddof=min(1, now.shape[-1] - 1))
        seen = trials[answered]
        total[:, series.trial_series[seen], series.trial_condition[seen]] += now[:, answered]
    own = -model.options
    return Regressors(mean[:own], sd[:own], total[:own], mean[own:])
