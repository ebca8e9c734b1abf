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

    @classmethod
    def from_frame(cls, trials: pd.DataFrame, conditions: list[str] | None = None) -> Self:
        """From tidy trials, with conditions in the given order or else as they first appear."""
        firsts = trials[trials["position"] == 0]
        present = list(firsts["condition"].unique())
        conditions = [name for name in conditions or present if name in present]
        participant, participants = pd.factorize(firsts["participant"])
        return cls(
            participants=list(participants),
            conditions=conditions,
            participant=participant,
            condition=pd.Index(conditions).get_indexer(firsts["condition"]),
            length=np.diff([*np.flatnonzero(trials["position"] == 0), len(trials)]),
            choice=(2 - trials["choice"]).fillna(0).to_numpy(np.int8),
            outcome=trials["outcome"].fillna(0).to_numpy(np.int8),
        )

    @cached_property
    def offset(self) -> NDArray:
        return np.cumsum(self.length) - self.length

    @cached_property
    def trial_condition(self) -> NDArray:
        return np.repeat(self.condition, self.length) if self.block is None else self.block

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

    def of_participants(self, chosen: NDArray) -> Self:
        """The series of the participants with these rising indices."""
        kept = np.isin(self.participant, chosen)
        trials = np.repeat(kept, self.length)
        return replace(
            self,
            participants=[self.participants[i] for i in chosen],
            participant=np.searchsorted(chosen, self.participant[kept]),
            condition=self.condition[kept],
            length=self.length[kept],
            choice=self.choice[trials],
            outcome=self.outcome[trials],
            inputs={name: values[trials] for name, values in self.inputs.items()},
            block=None if self.block is None else self.block[trials],
        )

    def rng(self, seed: int, *stage: int) -> np.random.Generator:
        """Random numbers that depend on these data, and on no other group's."""
        return np.random.default_rng([seed, int(self.digest(), 16), *stage])

    def digest(self) -> str:
        arrays = [self.participant, self.trial_condition, self.length, self.choice, self.outcome]
        arrays += self.inputs.values()
        return digest(self.participants, self.conditions, *(a.tobytes() for a in arrays))
