"""Accuracy, feedback sensitivity and errors, for each participant in each condition."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.tables import NO_TABLE, Tables
from flexfit.tasks.bandits.choices import Choices, latest

UNIT = ["participant", "group", "condition"]


def unit_starts(trials: pd.DataFrame) -> NDArray:
    """The first trial of each participant in each condition."""
    return np.flatnonzero(~trials.duplicated(["participant", "condition"]))


def measure(
    choices: Choices, starts: NDArray, history: Choices | None = None
) -> dict[str, NDArray]:
    """Each measure as (set, unit), NaN where it has no trials.

    Staying and shifting are judged against `history`, which by default is the choices' own.
    """
    past = history or choices
    follows = choices.answered & past.previous(past.answered)
    stayed = choices.chose_a == past.previous(past.chose_a)
    after_win = past.previous(past.won)
    measures = {
        "win_stay": _share(stayed, follows & after_win, starts),
        "lose_shift": _share(~stayed, follows & ~after_win, starts),
    }
    if not choices.correct_is_known.any():
        return measures

    scored, late = choices.scored, choices.after_a_reversal
    error = scored & ~choices.correct
    repeats = error & choices.previous(error) & ~choices.reversal
    in_a_run = repeats | np.roll(repeats, -1, axis=-1)
    has_switched = latest(choices.correct) >= choices.block_start
    accuracy = _share(choices.correct, scored, starts)
    return {
        "accuracy": accuracy,
        **measures,
        "perseverative_errors": _share(in_a_run, scored & late, starts),
        "error_rate": 1 - accuracy,
        "errors_before_switch": _share(error & late & ~has_switched, scored, starts),
        "regressive_errors": _share(error & late & has_switched, scored, starts),
    }


def _share(events: NDArray, among: NDArray, starts: NDArray) -> NDArray:
    count = np.add.reduceat(events & among, starts, axis=-1, dtype=np.int32)
    with np.errstate(invalid="ignore"):
        return count / np.add.reduceat(among, starts, axis=-1, dtype=np.int32)


class Measured(Tables):
    behaviour: pd.DataFrame
    phase_accuracy: pd.DataFrame  # where the task reverses


def behaviour_tables(trials: pd.DataFrame) -> Measured:
    choices, starts = Choices.from_trials(trials), unit_starts(trials)
    units = trials.iloc[starts][UNIT].reset_index(drop=True)
    behaviour = units.assign(
        n_trials=np.diff([*starts, len(trials)]),
        n_missed=np.add.reduceat(~choices.answered[0], starts, dtype=int),
        **{name: values[0] for name, values in measure(choices, starts).items()},
    )
    phases = NO_TABLE
    if choices.reversal.any():
        late = choices.after_a_reversal
        phases = pd.concat(
            units.assign(
                phase=phase, accuracy=_share(choices.correct, choices.scored & at, starts)[0]
            )
            for phase, at in {"acquisition": ~late, "reversal": late}.items()
        ).sort_index(kind="stable", ignore_index=True)
    return Measured(behaviour=behaviour, phase_accuracy=phases)
