"""Choices as arrays, with each trial's place among the reversals."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray


@dataclass(frozen=True)
class Choices:
    """Booleans as (set, trial), where a set is the real data or one simulation of them.

    An array that is the same for all sets has one row.
    """

    position: NDArray  # (trial,): 0 starts a series
    chose_a: NDArray
    answered: NDArray
    won: NDArray
    a_is_correct: NDArray
    correct_is_known: NDArray

    @classmethod
    def from_trials(cls, trials: pd.DataFrame) -> Self:
        return cls(
            trials["position"].to_numpy(),
            chose_a=(trials["choice"] == 1).to_numpy()[None],
            answered=trials["choice"].notna().to_numpy()[None],
            won=(trials["outcome"] == 1).to_numpy()[None],
            a_is_correct=(trials["correct_option"] == 1).to_numpy()[None],
            correct_is_known=trials["correct_option"].notna().to_numpy()[None],
        )

    def previous(self, flags: NDArray) -> NDArray:
        """Each trial's flag from the trial before it; false where a series starts."""
        return np.roll(flags, 1, axis=-1) & (self.position > 0)

    @cached_property
    def scored(self) -> NDArray:
        return self.answered & self.correct_is_known

    @cached_property
    def correct(self) -> NDArray:
        return self.scored & (self.chose_a == self.a_is_correct)

    @cached_property
    def reversal(self) -> NDArray:
        """The first trial on which the other option is known to be correct."""
        known = self.correct_is_known
        last_known = latest(known)
        held = np.where(known, self.a_is_correct, False)
        held = np.take_along_axis(held, np.broadcast_to(last_known, held.shape), axis=-1)
        has_begun = last_known >= np.arange(len(self.position)) - self.position
        return (held != self.previous(held)) & known & self.previous(has_begun)

    @cached_property
    def block_start(self) -> NDArray:
        """The index of the latest reversal, or else of the series' first trial."""
        return latest(self.reversal | (self.position == 0))

    @cached_property
    def after_a_reversal(self) -> NDArray:
        return self.block_start > np.arange(len(self.position)) - self.position


def latest(flags: NDArray) -> NDArray:
    """The index of the latest flagged trial up to each trial, or -1."""
    index = np.arange(flags.shape[-1], dtype=np.int32)
    return np.maximum.accumulate(np.where(flags, index, np.int32(-1)), axis=-1)
