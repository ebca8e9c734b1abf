"""Schedules for free play, from a described design or from a cohort's recorded trials."""

import numpy as np
import pandas as pd

from flexfit.config.task import Task
from flexfit.models.play import Schedule


def designed_schedule(task: Task) -> Schedule:
    """One run of the design."""
    trial = np.arange(1, task.trials + 1)
    correct = (-1.0) ** np.searchsorted(sorted(task.reversals_after), trial)
    correct_wins = np.full(task.trials, task.win_probability)
    if task.misleading_trials is not None:
        correct_wins = 1.0 - np.isin(trial, task.misleading_trials)
    target_wins = np.where(correct > 0, correct_wins, 1 - correct_wins)
    criterion = task.criterion
    return Schedule(
        length=np.array([task.trials]),
        answered=np.ones(task.trials, dtype=bool),
        target_is_correct=correct,
        target_win_chance=target_wins,
        other_win_chance=1 - target_wins,
        chance_target_is_a={"a": 1, "b": 0}.get(task.first_correct or "", 0.5),
        target_is_first_choice=task.first_correct == "first_choice",
        reversal_limit=criterion.max_reversals if criterion else 0,
        criterion_streak=criterion.correct_in_a_row if criterion else 0,
        criterion_block=criterion.block_trials if criterion else (0, 0),
    )


def recorded_schedule(trials: pd.DataFrame) -> tuple[Schedule, str]:
    """Each series' own trials and misses, and a sentence on how feedback is obtained."""
    won = (trials["outcome"] + 1) / 2
    was_correct = (trials["choice"] == trials["correct_option"])[trials["correct_option"].notna()]
    other_wins = 1 - won
    source = "the opposite of the recorded one"
    if len(was_correct):
        rates = won.groupby(was_correct).mean()
        other_wins = (~was_correct).map(rates).reindex(trials.index).fillna(other_wins)
        source = "a win at the rate that the group met for a correct or an incorrect option"
    elif won.mean() < 0.45:
        # If one option always won, choosers who know nothing would still win half the time.
        rates = won.groupby([trials["series"], trials["choice"]]).mean()
        others = pd.MultiIndex.from_arrays([trials["series"], 1 - trials["choice"]])
        other_wins = pd.Series(rates.reindex(others).to_numpy(), trials.index).fillna(won.mean())
        source = "a win at the rate that this option paid in that run"
    chose_a = trials["choice"] == 1
    schedule = Schedule(
        length=trials.groupby("series").size().to_numpy(),
        answered=trials["choice"].notna().to_numpy(),
        target_is_correct=(2 * trials["correct_option"] - 1).fillna(0).to_numpy(),
        target_win_chance=won.where(chose_a, other_wins).fillna(0).to_numpy(),
        other_win_chance=other_wins.where(chose_a, won).fillna(0).to_numpy(),
    )
    return schedule, (
        "Where a simulation chose as the participant did, it got the recorded feedback. "
        f"The other option's feedback was not recorded, and was taken as {source}."
    )
