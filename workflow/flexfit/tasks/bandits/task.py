"""A group's task: where its feedback comes from, and what is measured of the choices."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.curves import Curves, Grid, next_flagged
from flexfit.tasks.bandits.measures import measure
from flexfit.tasks.bandits.schedules import Schedule


@dataclass(frozen=True)
class Task:
    """Feedback follows the design if there is one, and otherwise the group's recorded trials."""

    trials: Trials
    design: TaskDesign | None = None

    def schedule(self, series: Trials | None = None) -> Schedule:
        """For playing in the place of these series, by default all of the group's."""
        series = series or self.trials
        return _designed(self.design, series) if self.design else self._recorded(series)

    measure = staticmethod(measure)

    @cached_property
    def grid(self) -> Grid:
        met = [self.trials.conditions[i] for i in pd.unique(self.trials.trial_condition)]
        return Grid(met, max(self.trials.length.max(), self.design.trials if self.design else 0))

    def curves(self, trials: Trials) -> Curves:
        """Over trials, accuracy; around reversals, choice of the newly correct option.

        Where the correct option is not known, it is the choice of the first option over trials.
        """
        if not trials.correct.any():
            first = trials.choice == 1
            return self.grid.curves(trials, first, trials.choice > 0, first)
        upcoming = next_flagged(trials.reversal).clip(max=len(trials.position) - 1)
        early = trials.choice == np.take_along_axis(trials.correct, upcoming, axis=-1)
        return self.grid.curves(trials, trials.chose_correct, trials.scored, early)

    @cached_property
    def _win_rate(self) -> float:
        return float(np.mean(self.trials.outcome[self.trials.choice > 0] > 0))

    @cached_property
    def _win_rate_by_correctness(self) -> NDArray:
        """Of incorrect and correct choices; NaN if the group made none."""
        real = self.trials
        return _rates(real.chose_correct[real.scored], real.outcome[real.scored] > 0, 2)

    @property
    def _one_option_wins(self) -> bool:
        # If one always did, even choosers who know nothing would win at about the chance level.
        return self._win_rate >= 0.9 * self.trials.chance

    def _recorded(self, series: Trials) -> Schedule:
        """How often the group won stands in for the feedback of options that were not chosen."""
        option, won = np.arange(1, series.options + 1), series.outcome[:, None] > 0
        others = ~won / (series.options - 1)
        if self.trials.scored.any():
            is_correct = (option == series.correct[:, None]).astype(int)
            rate = self._win_rate_by_correctness[is_correct]
            others = np.where((series.correct[:, None] > 0) & ~np.isnan(rate), rate, others)
        elif not self._one_option_wins:
            width = series.options + 1  # the first column takes the misses
            cell = series.trial_series * width + series.choice
            paid = _rates(cell, won[:, 0], len(series.length) * width).reshape(-1, width)
            others = np.nan_to_num(paid[series.trial_series, 1:], nan=self._win_rate)
        return Schedule(series, np.where(option == series.choice[:, None], won, others))

    def describe_recorded_feedback(self) -> str:
        if self.trials.scored.any():
            source = "a win at the rate that the group met with a correct or an incorrect choice"
        elif self._one_option_wins:
            source = "the opposite of the recorded feedback"
        else:
            source = "a win at the rate that this option paid in that run"
        return (
            "Simulations replayed each participant's own trials and misses. Where one chose as the "
            "participant did, it got the recorded feedback. The other option's feedback was not "
            f"recorded, and was taken as {source}."
        )


def _rates(cell: NDArray, won: NDArray, cells: int) -> NDArray:
    with np.errstate(invalid="ignore"):
        return np.bincount(cell, won, cells) / np.bincount(cell, None, cells)


def _designed(design: TaskDesign, series: Trials) -> Schedule:
    """One option wins on each trial, and each reversal makes the next option correct."""
    trial, runs, options = np.arange(1, design.trials + 1), len(series.length), series.options
    correct = np.searchsorted(np.unique(design.reversals_after), trial) % options
    wins = np.full((design.trials, 1), design.win_probability)
    if design.misleading_trials is not None:
        wins = 1.0 - np.isin(trial[:, None], design.misleading_trials)
    chance = np.where(np.arange(options) == correct[:, None], wins, (1 - wins) / (options - 1))
    every = np.ones(runs * design.trials, np.int8)
    trials = replace(
        series,
        length=np.full(runs, design.trials),
        choice=every,
        outcome=every,
        correct=np.tile(1 + correct, runs).astype(np.int8),
        inputs={},
        block=None,
    )
    return Schedule(trials, np.tile(chance, (runs, 1)), design)
