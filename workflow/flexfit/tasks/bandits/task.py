"""A group's task: where its feedback comes from, and what is measured of the choices."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.curves import Curves, Grid, next_flagged
from flexfit.tasks.bandits.measures import criterion_met, measure, progress
from flexfit.tasks.bandits.schedules import Schedule


@dataclass(frozen=True)
class Task:
    """Feedback follows the design if there is one, and otherwise the group's recorded trials."""

    trials: Trials
    design: TaskDesign | None = None

    def schedule(self, series: Trials | None = None) -> Schedule:
        """For playing in the place of these series, by default all of the group's."""
        series = series or self.trials
        schedule = _designed(self.design, series) if self.design else self._recorded(series)
        if (abs(self.trials.outcome[self.trials.choice > 0]) == 1).all():
            return schedule
        return replace(schedule, amounts=self._amounts(schedule))

    def measure(self, trials: Trials, history: Trials | None = None) -> dict[str, NDArray]:
        return measure(trials, history, self.design.criterion if self.design else None)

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
        if "paid" in series.inputs:
            others = series.inputs["paid"]
        elif self.trials.scored.any():
            is_correct = (option == series.correct[:, None]).astype(int)
            rate = self._win_rate_by_correctness[is_correct]
            others = np.where((series.correct[:, None] > 0) & ~np.isnan(rate), rate, others)
        elif not self._one_option_wins:
            width = series.options + 1  # the first column takes the misses
            cell = series.trial_series * width + series.choice
            paid = _rates(cell, won[:, 0], len(series.length) * width).reshape(-1, width)
            others = np.nan_to_num(paid[series.trial_series, 1:], nan=self._win_rate)
        return Schedule(series, np.where(option == series.choice[:, None], won, others))

    def _amounts(self, schedule: Schedule) -> NDArray:
        """Each is drawn from the group's losses or wins in that condition, with a correct or an
        incorrect choice alike. A replayed trial keeps the amount that it recorded."""
        real, planned = self.trials, schedule.trials
        is_correct = np.arange(1, real.options + 1) == planned.correct[:, None]
        amounts, rng = np.zeros((*is_correct.shape, 2)), planned.rng(0)
        for condition, right, won in np.ndindex(len(real.conditions), 2, 2):
            anywhere = (real.choice > 0) & ((real.outcome > 0) == won)
            alike = anywhere & (real.trial_condition == condition) & (real.chose_correct == right)
            pool = real.outcome[alike if alike.any() else anywhere]
            here = (planned.trial_condition == condition)[:, None] & (is_correct == right)
            amounts[here, won] = rng.choice(pool if len(pool) else [2 * won - 1], here.sum())
        if not self.design:
            made = np.flatnonzero(planned.choice)
            recorded = planned.outcome[made]
            amounts[made, planned.choice[made] - 1, (recorded > 0).astype(int)] = recorded
        return amounts

    def describe_recorded_feedback(self) -> str:
        replayed = "Simulations replayed each participant's own trials and misses"
        if "paid" in self.trials.inputs:
            return f"{replayed}, in which the recorded option paid."
        if self.trials.scored.any():
            source = "a win at the rate that the group met with a correct or an incorrect choice"
        elif not self._one_option_wins:
            source = "a win at the rate that this option paid in that run"
        elif self.trials.options == 2:
            source = "the opposite of the recorded feedback"
        else:
            source = "a win for one of the others whenever the chosen option lost"
        return (
            f"{replayed}. Where one chose as the participant did, it got the recorded feedback. "
            f"The feedback of an option not chosen was not recorded, and was taken as {source}."
        )


def contradictions(design: TaskDesign, trials: Trials) -> list[str]:
    """Problems where the recorded trials cannot have come from this design."""
    problems = []
    if (longest := trials.length.max()) > design.trials:
        problems.append(
            f"task.trials is {design.trials}, but a run has {longest} trials. Correct it, or "
            "name the column that marks runs in data.columns.run."
        )
    if not ((criterion := design.criterion) and trials.reversal.any()):
        return problems
    streak, length = (x[np.roll(trials.reversal, -1)] for x in progress(trials))
    # A miss can hide a streak, so only a majority of reversals counts against it.
    if np.median(streak) < criterion.correct_in_a_row:
        problems.append(
            f"task.criterion.correct_in_a_row is {criterion.correct_in_a_row}, but half the "
            f"reversals came after {np.median(streak):g} or fewer. Correct it or, if reversals "
            "did not wait for learning, remove task.criterion."
        )
    if np.mean(length < criterion.block_trials[0]) > 0.05:
        problems.append(
            f"task.criterion.block_trials starts at {criterion.block_trials[0]}, but reversals "
            f"came after as few as {length.min()} trials. With no least length, write [1, 1]."
        )
    most = np.add.reduceat(trials.reversal, trials.offset, dtype=int).max()
    if most > (criterion.max_reversals or most):
        problems.append(
            f"task.criterion.max_reversals is {criterion.max_reversals}, but a run has {most} "
            "reversals. Correct it or, if no number of reversals ended a run, write null."
        )
    return problems


def _rates(cell: NDArray, won: NDArray, cells: int) -> NDArray:
    with np.errstate(invalid="ignore"):
        return np.bincount(cell, won, cells) / np.bincount(cell, None, cells)


def _designed(design: TaskDesign, series: Trials) -> Schedule:
    """One option wins on each trial, and each reversal makes the next option correct."""
    trial, options = np.arange(1, design.trials + 1), series.options
    correct = np.searchsorted(np.unique(design.reversals_after), trial) % options
    wins = np.full((design.trials, 1), design.win_probability)
    if design.misleading_trials is not None:
        wins = 1.0 - np.isin(trial[:, None], design.misleading_trials)
    chance = np.where(np.arange(options) == correct[:, None], wins, (1 - wins) / (options - 1))
    blank = replace(series, length=_run_lengths(design, series))
    place, every = blank.position, np.ones(blank.length.sum(), np.int8)
    # Past the end of the real run, its inputs come round again and its last block goes on.
    first, real_length = series.offset[blank.trial_series], series.length[blank.trial_series]
    own, last = first + place % real_length, first + np.minimum(place, real_length - 1)
    trials = replace(
        blank,
        choice=every,
        outcome=every,
        correct=(1 + correct[place]).astype(np.int8),
        inputs={name: values[own] for name, values in series.inputs.items()},
        block=None if series.block is None else series.block[last],
    )
    return Schedule(trials, chance[place], design)


def _run_lengths(design: TaskDesign, series: Trials) -> NDArray:
    """A criterion task lasts as long as the real run did, unless its last reversal ended that."""
    criterion, full = design.criterion, np.full(len(series.length), design.trials)
    if not criterion or not series.choice.any():
        return full
    if not criterion.max_reversals:
        return np.minimum(series.length, full)
    completed = np.add.reduceat(criterion_met(series, criterion), series.offset, dtype=int)
    cut_short = series.scored.any() & (completed < criterion.max_reversals)
    return np.where(cut_short, np.minimum(series.length, full), full)
