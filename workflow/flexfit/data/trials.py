"""Trials as flat arrays, cut into series: one participant's trials from a fresh start."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.files import digest


@dataclass(frozen=True)
class Trials:
    """`choice`, `outcome` and `correct` may each have a leading axis of simulated sets."""

    participants: list[str]
    conditions: list[str]  # [""] without conditions
    # One entry per series, sorted by participant.
    participant: NDArray
    condition: NDArray
    length: NDArray
    # One entry per trial.
    choice: NDArray  # the option, from 1; 0 for a miss
    outcome: NDArray  # positive for a win and negative for a loss
    inputs: dict[str, NDArray] = field(default_factory=dict)  # as (trial, option); `paid` too
    block: NDArray | None = None  # each trial's condition, where that changes within a series
    correct: NDArray = field(default_factory=lambda: np.zeros(0))  # the option; 0 if unknown
    options: int = 2

    def __post_init__(self) -> None:
        if not self.correct.size:
            object.__setattr__(self, "correct", np.zeros(self.length.sum(), np.int8))

    @classmethod
    def from_frame(cls, trials: pd.DataFrame, conditions: list[str] | None = None) -> Self:
        """From tidy trials, with conditions in the given order or else as they first appear."""
        firsts = trials[trials["position"] == 0]
        present = list(firsts["condition"].unique())
        conditions = [name for name in conditions or present if name in present]
        participant, participants = pd.factorize(firsts["participant"])
        options = (2 - trials.reindex(columns=["choice", "correct_option"])).fillna(0)
        return cls(
            participants=list(participants),
            conditions=conditions,
            participant=participant,
            condition=pd.Index(conditions).get_indexer(firsts["condition"]),
            length=np.diff([*np.flatnonzero(trials["position"] == 0), len(trials)]),
            choice=options["choice"].to_numpy(np.int8),
            outcome=trials["outcome"].fillna(0).to_numpy(np.int8),
            correct=options["correct_option"].to_numpy(np.int8),
        )

    @classmethod
    def planned(cls, participants: list[str], conditions: list[str], options: int = 2) -> Self:
        """A series for everyone in every condition, each of one trial that nobody has answered."""
        participant, condition = np.indices((len(participants), len(conditions))).reshape(2, -1)
        length, blank = np.ones_like(participant), np.zeros_like(participant, np.int8)
        return cls(
            participants, conditions, participant, condition, length, blank, blank, options=options
        )

    @property
    def chance(self) -> float:
        """Of any one option, for someone who guesses."""
        return 1 / self.options

    @cached_property
    def offset(self) -> NDArray:
        return np.cumsum(self.length) - self.length

    @cached_property
    def trial_series(self) -> NDArray:
        return np.repeat(np.arange(len(self.length)), self.length)

    @cached_property
    def trial_condition(self) -> NDArray:
        return np.repeat(self.condition, self.length) if self.block is None else self.block

    @cached_property
    def position(self) -> NDArray:
        """Each trial's place in its series, from 0."""
        return np.arange(self.length.sum()) - np.repeat(self.offset, self.length)

    def column(self, name: str) -> NDArray:
        """By its name in a model's graph."""
        if name in ("choice", "outcome"):
            return getattr(self, name)
        given, _, option = name.partition(".")
        return self.inputs[given][:, int(option) - 1]

    @cached_property
    def answered(self) -> NDArray:
        """Answered trials by participant and condition."""
        counts = np.zeros((len(self.participants), len(self.conditions)), dtype=int)
        cell = np.repeat(self.participant, self.length), self.trial_condition
        np.add.at(counts, cell, self.choice != 0)
        return counts

    def previous(self, values: NDArray) -> NDArray:
        """Each trial's value from the trial before it; 0 or false where a series starts."""
        return np.roll(values, 1, axis=-1) * (self.position > 0)

    @cached_property
    def scored(self) -> NDArray:
        return (self.choice > 0) & (self.correct > 0)

    @cached_property
    def chose_correct(self) -> NDArray:
        return self.scored & (self.choice == self.correct)

    @cached_property
    def reversal(self) -> NDArray:
        """The first trial on which another option is known to be correct."""
        known = self.correct > 0
        held = np.take_along_axis(self.correct, latest(known | (self.position == 0)), axis=-1)
        before = self.previous(held)
        return known & (before > 0) & (before != self.correct)

    @cached_property
    def phase_start(self) -> NDArray:
        """The index of the latest reversal, or else of the series' first trial."""
        return latest(self.reversal | (self.position == 0))

    @cached_property
    def after_a_reversal(self) -> NDArray:
        return self.phase_start > np.repeat(self.offset, self.length)

    def of_series(self, chosen: NDArray, length: NDArray | None = None) -> Self:
        """The series with these indices, which may repeat, whole or cut to these lengths."""
        length = self.length[chosen] if length is None else length
        shift = self.offset[chosen] - (np.cumsum(length) - length)
        trials = np.arange(length.sum()) + np.repeat(shift, length)
        return replace(
            self,
            participant=self.participant[chosen],
            condition=self.condition[chosen],
            length=length,
            choice=self.choice[..., trials],
            outcome=self.outcome[..., trials],
            correct=self.correct[..., trials],
            inputs={name: values[trials] for name, values in self.inputs.items()},
            block=None if self.block is None else self.block[trials],
        )

    def of_participants(self, chosen: NDArray) -> Self:
        """The series of the participants with these rising indices."""
        some = self.of_series(np.flatnonzero(np.isin(self.participant, chosen)))
        names = [self.participants[i] for i in chosen]
        return replace(
            some, participants=names, participant=np.searchsorted(chosen, some.participant)
        )

    def first_set(self) -> Self:
        """Of simulated sets, with each series cut after its last trial that records anything."""
        choice, outcome, correct = self.choice[0], self.outcome[0], np.atleast_2d(self.correct)[0]
        length = 1 + np.maximum.reduceat(self.position * (choice + correct > 0), self.offset)
        one = replace(self, choice=choice, outcome=outcome, correct=correct)
        return one.of_series(np.arange(len(length)), length)

    def rng(self, seed: int, *stage: int) -> np.random.Generator:
        """Random numbers that depend on these data, and on no other group's."""
        return np.random.default_rng([seed, int(self.digest(), 16), *stage])

    def digest(self) -> str:
        """Of what a fit reads, which the correct option is no part of."""
        arrays = [self.participant, self.trial_condition, self.length, self.choice, self.outcome]
        arrays += self.inputs.values()
        return digest(self.participants, self.conditions, *(a.tobytes() for a in arrays))


def latest(flags: NDArray) -> NDArray:
    """The index of the latest flagged trial up to each trial, or -1."""
    index = np.arange(flags.shape[-1], dtype=np.int32)
    return np.maximum.accumulate(np.where(flags, index, np.int32(-1)), axis=-1)
