"""Lays out trials for a model's compiled kernel, and calls it."""

import ctypes
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flexfit.data.trials import Trials
from flexfit.models.cards import Model
from flexfit.models.compiler import library
from flexfit.models.kernel import LANES, generate

LONGEST_STRETCH = 300  # trials; a product of that many totals of eight options cannot overflow
IMPOSSIBLE = -1e30  # stands for a log-likelihood that is not a finite number


@cache
def native(path: Path, name: str) -> Callable[[NDArray, NDArray, bool, int], NDArray]:
    """A library's function, of two vectors, a flag and the length of what it returns."""
    function = ctypes.CDLL(str(path))[name]
    address, count = ctypes.c_void_p, ctypes.c_int
    function.argtypes = [address, count, address, count, count, address]
    function.restype = None

    def call(x: NDArray, y: NDArray, flag: bool, size: int) -> NDArray:
        x, out = np.ascontiguousarray(x, dtype=float), np.empty(size)
        function(x.ctypes.data, x.size, y.ctypes.data, y.size, flag, out.ctypes.data)
        return out

    return call


class Likelihood:
    """Of these series, for effects on the probit scale as (set, effect, participant).

    `effect_of` has a row for each of the model's parameters and a column for each condition.
    """

    def __init__(self, model: Model, series: Trials, effect_of: NDArray) -> None:
        kernel = generate(model)
        self.library = library(kernel.source)
        self._shape = (int(effect_of.max()) + 1, len(series.participants))
        # A miss changes nothing, so it is left out. Similar lengths go together, to waste no lane.
        answered = np.flatnonzero(series.choice)
        length = np.bincount(series.trial_series[answered], None, len(series.length))
        order = np.argsort(-length, kind="stable")
        self._lane_of_series = np.argsort(order)
        self.n_lanes = len(order) + -len(order) % LANES
        blocks = np.resize(order, self.n_lanes).reshape(-1, LANES)
        lengths = np.pad(length[order], (0, self.n_lanes - len(order))).reshape(-1, LANES)

        start, rows = np.cumsum(length) - length, []
        plan: list[ArrayLike] = []
        for lanes, own in zip(blocks, lengths, strict=True):
            position = np.arange(own.max(initial=1))[:, None]
            # Past its end a lane repeats a real trial, with a choice of 0 so that it is not scored.
            place = start[lanes] + np.minimum(position, own - 1).clip(0)
            trial = np.append(answered, 0)[place]
            columns = {name: series.column(name)[trial] for name in kernel.columns}
            columns["choice"] = columns["choice"] * (position < own)
            rows.append(np.stack(list(columns.values()), axis=1).ravel())

            condition = series.trial_condition[trial]
            changes = np.diff(condition, axis=0, prepend=-1).any(axis=1)
            firsts = np.flatnonzero(changes | (position[:, 0] % LONGEST_STRETCH == 0))
            plan += [[len(firsts)], -own * np.log(model.options)]
            for first, count in zip(firsts, np.diff(firsts, append=len(position)), strict=True):
                effects = (
                    effect_of[:, condition[first]] * self._shape[1] + series.participant[lanes]
                )
                plan += [[count], effects.ravel() + 1]

        ranges = [p.range if p.fixed is None else (p.fixed,) * 2 for p in model.parameters.values()]
        low, high = np.transpose(ranges)
        header = np.hstack([low, high - low, *plan])
        sizes = [np.prod(self._shape) + 1, len(blocks), length.max(initial=1), 4 + len(header)]
        self.numbers = np.hstack([np.array(sizes, float), header, *rows])

    def _call(self, effects: NDArray, guess_share: NDArray | float, gradient: bool) -> NDArray:
        sets = np.empty((len(effects), int(self.numbers[0])))
        sets[:, :-1], sets[:, -1] = effects.reshape(len(effects), -1), guess_share
        size = len(sets) * (self.n_lanes + gradient * sets.shape[1])
        found = native(self.library, "likelihood")(sets, self.numbers, gradient, size)
        return found.reshape(len(sets), -1)

    def _by_series(self, found: NDArray) -> NDArray:
        return np.fmax(found[:, self._lane_of_series], IMPOSSIBLE)

    def __call__(self, effects: NDArray, guess_share: NDArray | float = 0) -> NDArray:
        """The log-likelihoods, as (set, series)."""
        return self._by_series(self._call(effects, guess_share, gradient=False))

    def with_gradient(
        self, effects: NDArray, guess_share: NDArray | float = 0
    ) -> tuple[NDArray, NDArray]:
        """The same, and the gradient of their sum, shaped like the effects."""
        found = self._call(effects, guess_share, gradient=True)
        return self._by_series(found), found[:, self.n_lanes : -1].reshape(-1, *self._shape)
