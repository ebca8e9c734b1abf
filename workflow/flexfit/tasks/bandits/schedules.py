"""Schedules for free play, from a described design or from a cohort's recorded trials."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.task import TaskDesign


@dataclass(frozen=True)
class Schedule:
    """What produces feedback in free play.

    The target is the option that the schedule calls A. It is the real A unless the player starts
    the other way round or has reversed on the criterion.
    """

    length: NDArray
    # One entry per trial.
    answered: NDArray
    target_is_correct: NDArray  # 1, −1, or 0 if unknown
    target_win_chance: NDArray
    other_win_chance: NDArray
    chance_target_is_a: float = 1
    target_is_first_choice: bool = False
    reversal_limit: int = 0  # 0 for no criterion
    criterion_streak: int = 0
    criterion_block: tuple[int, int] = (0, 0)


def designed_schedule(task: TaskDesign, runs: int = 1) -> Schedule:
    trial = np.arange(1, task.trials + 1)
    correct = (-1.0) ** np.searchsorted(np.unique(task.reversals_after), trial)
    correct_wins = np.full(task.trials, task.win_probability)
    if task.misleading_trials is not None:
        correct_wins = 1.0 - np.isin(trial, task.misleading_trials)
    target_wins = np.where(correct > 0, correct_wins, 1 - correct_wins)
    criterion = task.criterion
    return Schedule(
        length=np.full(runs, task.trials),
        answered=np.ones(runs * task.trials, dtype=bool),
        target_is_correct=np.tile(correct, runs),
        target_win_chance=np.tile(target_wins, runs),
        other_win_chance=np.tile(1 - target_wins, runs),
        chance_target_is_a={"a": 1, "b": 0}.get(task.first_correct or "", 0.5),
        target_is_first_choice=task.first_correct == "first_choice",
        reversal_limit=criterion.max_reversals if criterion else 0,
        criterion_streak=criterion.correct_in_a_row if criterion else 0,
        criterion_block=criterion.block_trials if criterion else (0, 0),
    )


@dataclass(frozen=True)
class FeedbackRates:
    """How often a group won, which stands in for the feedback of options that were not chosen."""

    overall: float
    by_correctness: dict[bool, float]

    @property
    def options_are_opposed(self) -> bool:
        # If one option always won, even choosers who know nothing would win half the time.
        return self.overall >= 0.45

    def describe(self) -> str:
        if self.by_correctness:
            source = "a win at the rate that the group met with a correct or an incorrect choice"
        elif self.options_are_opposed:
            source = "the opposite of the recorded feedback"
        else:
            source = "a win at the rate that this option paid in that run"
        return (
            "Simulations replayed each participant's own trials and misses. Where one chose as the "
            "participant did, it got the recorded feedback. The other option's feedback was not "
            f"recorded, and was taken as {source}."
        )


def feedback_rates(trials: pd.DataFrame) -> FeedbackRates:
    won = (trials["outcome"] + 1) / 2
    return FeedbackRates(won.mean(), won.groupby(_was_correct(trials)).mean().to_dict())


def _was_correct(trials: pd.DataFrame) -> pd.Series:
    scored = trials.dropna(subset=["choice", "correct_option"])
    return scored["choice"] == scored["correct_option"]


def recorded_schedule(trials: pd.DataFrame, rates: FeedbackRates) -> Schedule:
    """Each series' own trials and misses."""
    won = (trials["outcome"] + 1) / 2
    other_wins = 1 - won
    if rates.by_correctness:
        expected = (~_was_correct(trials)).map(rates.by_correctness).astype(float)
        other_wins = expected.reindex(trials.index).fillna(other_wins)
    elif not rates.options_are_opposed:
        paid = won.groupby([trials["series"], trials["choice"]]).mean()
        others = pd.MultiIndex.from_arrays([trials["series"], 1 - trials["choice"]])
        other_wins = pd.Series(paid.reindex(others).to_numpy(), trials.index).fillna(rates.overall)
    chose_a = trials["choice"] == 1
    return Schedule(
        length=trials.groupby("series").size().to_numpy(),
        answered=trials["choice"].notna().to_numpy(),
        target_is_correct=(2 * trials["correct_option"] - 1).fillna(0).to_numpy(),
        target_win_chance=won.where(chose_a, other_wins).fillna(0).to_numpy(),
        other_win_chance=other_wins.where(chose_a, won).fillna(0).to_numpy(),
    )
