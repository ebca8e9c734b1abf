"""Trials as flat arrays, cut into series: one participant's trials from a fresh start."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import Procedure
from flexfit.files import digest

LETTERS = "ABCDEFGH"  # the options' names


@dataclass(frozen=True)
class Trials:
    """`choice`, `outcome`, `correct` and `paid` may each have a leading axis of simulated sets."""

    participants: list[str]
    conditions: list[str]  # [""] without conditions
    # One entry per series, sorted by participant.
    participant: NDArray
    condition: NDArray
    length: NDArray
    # One entry per trial.
    choice: NDArray  # the option, from 1; 0 for a miss
    outcome: NDArray  # positive for a win; ±1 unless the data give amounts
    inputs: dict[str, NDArray] = field(default_factory=dict)  # as (trial, option); `paid` too
    block: NDArray | None = None  # each trial's condition, where that changes within a series
    correct: NDArray = field(default_factory=lambda: np.zeros(0))  # the option; 0 if unknown
    options: int = 2
    factors: dict[str, list[str]] = field(default_factory=dict)  # levels in each of `conditions`
    procedure: Procedure | None = None  # of a card-sorting test

    def __post_init__(self) -> None:
        if not self.correct.size:
            object.__setattr__(self, "correct", np.zeros(self.length.sum(), np.int8))

    @classmethod
    def from_frame(cls, trials: pd.DataFrame, conditions: list[str] | None = None) -> Self:
        """From tidy trials, with conditions in the given order or else as they first appear."""
        starts = np.flatnonzero(trials["position"] == 0)
        cells = trials.drop_duplicates("condition").set_index("condition")
        conditions = [name for name in conditions or cells.index if name in cells.index]
        levels = _under("factor", cells.loc[conditions])
        condition = pd.Index(conditions).get_indexer(trials["condition"])
        carried = np.diff(condition, prepend=0)[trials["position"] > 0].any()
        participant, participants = pd.factorize(trials["participant"].iloc[starts])
        options = option_count(trials)
        codes = recoded(trials.reindex(columns=["choice", "correct_option"]), options).fillna(0)
        outcome = trials["outcome"].fillna(0)
        # Only misses lack inputs. They borrow a neighbour's, for simulations that answer them.
        inputs = _under("input", trials).ffill().bfill()
        return cls(
            participants=list(participants),
            conditions=conditions,
            participant=participant,
            condition=condition[starts],
            length=np.diff([*starts, len(trials)]),
            choice=codes["choice"].to_numpy(np.int8),
            outcome=outcome.to_numpy(np.int8 if outcome.isin([-1, 0, 1]).all() else float),
            inputs={
                name: _under(name, inputs).to_numpy(float)
                for name in dict.fromkeys(column.partition(".")[0] for column in inputs)
            },
            block=condition if carried else None,
            correct=codes["correct_option"].to_numpy(np.int8),
            options=options,
            factors=levels.to_dict("list") or _one_factor(conditions),
        )

    def to_frame(self) -> pd.DataFrame:
        """The tidy columns that say what happened on each trial of one set."""
        codes = pd.DataFrame({"choice": self.choice, "correct_option": self.correct})
        frame = recoded(codes.where(codes > 0).astype(float), self.options)
        frame.insert(1, "outcome", np.where(self.choice, self.outcome, np.nan))
        for name, values in self.inputs.items():
            frame[input_columns(name, self.options)] = values
        return frame if self.options == 2 else frame.assign(options=self.options)

    @classmethod
    def planned(cls, participants: list[str], conditions: list[str], options: int = 2) -> Self:
        """A series for everyone in every condition, each of one trial that nobody has answered."""
        participant, condition = np.indices((len(participants), len(conditions))).reshape(2, -1)
        length, blank = np.ones_like(participant), np.zeros_like(participant, np.int8)
        trials = cls(participants, conditions, participant, condition, length, blank, blank)
        return replace(trials, options=options, factors=_one_factor(conditions))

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
        return self.inputs[given][..., int(option) - 1]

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
    def _correct_before(self) -> NDArray:
        """The option last known to be correct, before each trial."""
        known = latest((self.correct > 0) | (self.position == 0))
        return self.previous(np.take_along_axis(self.correct, known, axis=-1))

    @cached_property
    def reversal(self) -> NDArray:
        """The first trial on which another option is known to be correct."""
        if self.procedure:  # the right pile moves with every card
            return np.zeros(self.correct.shape, bool)
        before = self._correct_before
        return (self.correct > 0) & (before > 0) & (before != self.correct)

    @cached_property
    def formerly_correct(self) -> NDArray:
        """The option that was correct until the latest reversal; 0 before the first."""
        return np.take_along_axis(self._correct_before, self.phase_start, axis=-1)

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
            inputs={name: values[..., trials, :] for name, values in self.inputs.items()},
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
        inputs = {name: x[0] if x.ndim == 3 else x for name, x in self.inputs.items()}
        one = replace(self, choice=choice, outcome=outcome, correct=correct, inputs=inputs)
        return one.of_series(np.arange(len(length)), length)

    def rng(self, seed: int, *stage: int) -> np.random.Generator:
        """Random numbers that depend on these choices, and on no other group's."""
        return np.random.default_rng([seed, int(replace(self, inputs={}).digest(), 16), *stage])

    def digest(self) -> str:
        """Of what a fit reads, which the correct option is no part of."""
        arrays = [self.participant, self.trial_condition, self.length, self.choice, self.outcome]
        arrays += self.inputs.values()
        return digest(self.participants, self.conditions, *(a.tobytes() for a in arrays))


def recoded[T: (pd.Series, pd.DataFrame)](codes: T, options: int) -> T:
    """From options' numbers to the codes of tidy trials, or back. Of two, A is 1 and B is 0."""
    return 2 - codes if options == 2 else codes


def option_count(trials: pd.DataFrame) -> int:
    """Tidy trials state it only if it is more than two."""
    return int(trials["options"].iloc[0]) if "options" in trials and len(trials) else 2


def input_columns(name: str, options: int) -> list[str]:
    """Where tidy trials hold an input."""
    return [f"input.{name}.{option + 1}" for option in range(options)]


def _under(prefix: str, table: pd.DataFrame) -> pd.DataFrame:
    """The columns called `prefix.name`, by name."""
    return table.filter(regex=rf"^{prefix}\.").rename(columns=lambda name: name.partition(".")[2])


def _one_factor(conditions: list[str]) -> dict[str, list[str]]:
    return {"condition": conditions} if any(conditions) else {}


def latest(flags: NDArray) -> NDArray:
    """The index of the latest flagged trial up to each trial, or -1."""
    index = np.arange(flags.shape[-1], dtype=np.int32)
    return np.maximum.accumulate(np.where(flags, index, np.int32(-1)), axis=-1)
