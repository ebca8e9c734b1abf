"""Group curves over trials, and around reversals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.tasks.bandits.choices import Choices, latest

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

    @classmethod
    def of(cls, trials: pd.DataFrame) -> Grid:
        return cls(list(trials["condition"].unique()), int(trials["position"].max()) + 1)

    def choice_curves(self, choices: Choices, condition: pd.Series) -> Curves:
        """Over trials, accuracy; around reversals, choice of the newly correct option.

        Where the correct option is not known, it is the choice of A over trials.
        """
        if not choices.correct_is_known.any():
            return self.curves(choices, condition, choices.chose_a, choices.answered)
        return self.curves(choices, condition, choices.correct, choices.scored, ~choices.correct)

    def curves(
        self,
        choices: Choices,
        condition: pd.Series,
        values: NDArray,
        valid: NDArray,
        before_reversal: NDArray | None = None,
    ) -> Curves:
        """Curves of any values, which may read differently on the trials before a reversal."""
        width = BEFORE + AFTER + self.longest
        size = len(self.conditions) * width
        first_point = pd.Index(self.conditions).get_indexer(condition) * width
        n_sets = len(values)
        total, count = np.zeros(n_sets * size), np.zeros(n_sets * size)
        for point, counted, is_before in _points(choices):
            used = np.broadcast_to(counted & valid, values.shape)
            index = (size * np.arange(n_sets)[:, None] + (first_point + point))[used]
            weights = before_reversal if is_before and before_reversal is not None else values
            total += np.bincount(index, weights[used], len(total))
            count += np.bincount(index, minlength=len(count))
        shape = (n_sets, len(self.conditions), width)
        return Curves(total.reshape(shape), count.reshape(shape))


def _points(choices: Choices) -> Iterator[tuple[NDArray, NDArray, bool]]:
    """Each trial counts at its position, after the last reversal and before the next one."""
    index = np.arange(len(choices.position), dtype=np.int32)
    yield BEFORE + AFTER + choices.position, np.ones(1, dtype=bool), False
    since = index - choices.block_start
    yield BEFORE + since, choices.after_a_reversal & (since < AFTER), False

    def next_flagged(flags: NDArray) -> NDArray:
        return index[-1] - latest(np.roll(flags, -1, axis=-1)[..., ::-1])[..., ::-1] + 1

    next_reversal = next_flagged(choices.reversal)
    in_series = next_reversal < next_flagged(choices.position == 0)
    until = next_reversal - index
    yield BEFORE - until, in_series & (until <= BEFORE), True


def observed_curves(trials: pd.DataFrame) -> pd.DataFrame:
    grid = Grid.of(trials)
    curves = grid.choice_curves(Choices.from_trials(trials), trials["condition"])
    points, means = curves.means(grid.conditions)
    return points.assign(observed=means[0], n=curves.count[curves.count > 0].astype(int))


def curve_axes(trials: pd.DataFrame) -> list[str]:
    """Trials where everyone reverses on the same ones; reversals where they differ or are many."""
    choices = Choices.from_trials(trials)
    reversal = choices.reversal[0]
    if not reversal.any():
        return ["trial"]
    # A miss can hide the correct option, and so delay a reversal by a trial.
    known = (choices.scored & choices.previous(choices.scored))[0]
    share = pd.Series(reversal[known]).groupby(choices.position[known]).mean()
    if not share.isin([0, 1]).all():
        return ["reversal"]
    return ["trial", "reversal"] if share.sum() > 1 else ["trial"]
