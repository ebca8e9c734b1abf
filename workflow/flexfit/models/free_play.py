"""Lets a model play in participants' places."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.task import TaskDesign
from flexfit.models.cards import Model
from flexfit.models.play import play
from flexfit.tasks.bandits.choices import Choices
from flexfit.tasks.bandits.schedules import FeedbackRates, designed_schedule, recorded_schedule

SERIES_COLUMNS = ["participant", "group", "condition", "run", "series"]


def play_task(
    model: Model, runs: pd.DataFrame, values: NDArray, task: TaskDesign, rng: np.random.Generator
) -> tuple[Choices, pd.DataFrame]:
    """Choices on the described task for each row of `runs`, and a row to label each trial."""
    played = play(model, designed_schedule(task, len(runs)), values, int(rng.integers(2**31)))
    position = np.tile(np.arange(task.trials), len(runs))
    layout = runs.iloc[np.repeat(np.arange(len(runs)), task.trials)].assign(position=position)
    # A run that its criterion has ended goes on as unanswered trials, with no correct option.
    known = played.answered if task.criterion else played.answered[:1]
    a_is_correct = played.a_was_correct
    choices = Choices(position, played.chose_a, played.answered, played.won, a_is_correct, known)
    return choices, layout.reset_index(drop=True)


def play_like(
    model: Model,
    trials: pd.DataFrame,
    values: NDArray,
    task: TaskDesign | None,
    rates: FeedbackRates,
    rng: np.random.Generator,
) -> tuple[Choices, pd.DataFrame]:
    """The same for each series of real `trials`: on the task if described, else as recorded."""
    if task:
        return play_task(model, trials[trials["position"] == 0][SERIES_COLUMNS], values, task, rng)
    played = play(model, recorded_schedule(trials, rates), values, int(rng.integers(2**31)))
    real = Choices.from_trials(trials)
    fixed = (real.a_is_correct, real.correct_is_known)
    choices = Choices(real.position, played.chose_a, real.answered, played.won, *fixed)
    return choices, trials[[*SERIES_COLUMNS, "position"]]


def as_trials(choices: Choices, layout: pd.DataFrame) -> pd.DataFrame:
    """The first set of choices as tidy trials."""
    answered, known = choices.answered[0], choices.correct_is_known[0]
    trials = layout.assign(
        trial=layout["position"] + 1,
        choice=np.where(answered, choices.chose_a[0], np.nan),
        outcome=np.where(answered, 2.0 * choices.won[0] - 1, np.nan),
        correct_option=np.where(known, choices.a_is_correct[0], np.nan),
    )
    last = trials["position"].where(answered | known).groupby(trials["series"]).transform("max")
    return trials[trials["position"] <= last.fillna(0)].reset_index(drop=True)
