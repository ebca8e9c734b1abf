"""Group curves over trials, and around reversals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.data.trials import Trials, latest

BEFORE, AFTER = 5, 10  # trials shown around a reversal


@dataclass(frozen=True)
class Curves:
    """Sums and counts as (set, condition, point), so that parts of a group add up.

    The points are the offsets from a reversal, then the trials of a series.
    """

    total: NDArray
    count: NDArray

    def __add__(self, other: Curves) -> Curves:
        return Curves(self.total + other.total, self.count + other.count)

    def means(self, conditions: list[str]) -> tuple[pd.DataFrame, NDArray]:
        """The points that every set has, and their means as (set, point)."""
        present = (self.count > 0).all(axis=0)
        condition, point = np.nonzero(present)
        aligned = point < BEFORE + AFTER
        points = pd.DataFrame(
            {
                "condition": np.array(conditions, dtype=object)[condition],
                "axis": np.where(aligned, "reversal", "trial"),
                "step": np.where(aligned, point - BEFORE, point - BEFORE - AFTER + 1),
            }
        )
        return points, self.total[:, present] / self.count[:, present]


@dataclass(frozen=True)
class Grid:
    """The conditions and the longest series of a group."""

    conditions: list[str]
    longest: int

    def curves(self, trials: Trials, values: NDArray, valid: NDArray, before: NDArray) -> Curves:
        """Curves of any values. The points before a reversal read `before` in their place."""
        width = BEFORE + AFTER + self.longest
        size = len(self.conditions) * width
        places = pd.Index(self.conditions).get_indexer(trials.conditions)
        first_point = places[trials.trial_condition] * width
        values, before = np.atleast_2d(values, before)
        n_sets = len(values)
        total, count = np.zeros(n_sets * size), np.zeros(n_sets * size)
        for point, counted, is_before in _points(trials):
            used = np.broadcast_to(counted & valid, values.shape)
            index = (size * np.arange(n_sets)[:, None] + (first_point + point))[used]
            total += np.bincount(index, (before if is_before else values)[used], len(total))
            count += np.bincount(index, minlength=len(count))
        shape = (n_sets, len(self.conditions), width)
        return Curves(total.reshape(shape), count.reshape(shape))


def next_flagged(flags: NDArray) -> NDArray:
    """The index of the next flagged trial after each trial, or else one past the last trial."""
    return flags.shape[-1] - latest(np.roll(flags, -1, axis=-1)[..., ::-1])[..., ::-1]


def _points(trials: Trials) -> Iterator[tuple[NDArray, NDArray, bool]]:
    """Each trial counts at its position, after the last reversal and before the next one."""
    index = np.arange(len(trials.position), dtype=np.int32)
    yield BEFORE + AFTER + trials.position, np.ones(1, dtype=bool), False
    since = index - trials.phase_start
    yield BEFORE + since, trials.after_a_reversal & (since < AFTER), False
    next_reversal = next_flagged(trials.reversal)
    in_series = next_reversal < next_flagged(trials.position == 0)
    until = next_reversal - index
    yield BEFORE - until, in_series & (until <= BEFORE), True


def curve_axes(trials: Trials) -> list[str]:
    """Trials where everyone reverses on the same ones; reversals where they differ or are many."""
    if not trials.reversal.any():
        return ["trial"]
    # A miss can hide the correct option, and so delay a reversal by a trial.
    known = trials.scored & trials.previous(trials.scored)
    share = pd.Series(trials.reversal[known]).groupby(trials.position[known]).mean()
    if not share.isin([0, 1]).all():
        return ["reversal"]
    return ["trial", "reversal"] if share.sum() > 1 else ["trial"]
