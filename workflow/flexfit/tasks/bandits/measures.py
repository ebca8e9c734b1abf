"""Accuracy, feedback sensitivity and errors, for each participant in each condition."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.data.trials import Trials, latest
from flexfit.tables import NO_TABLE, Tables


def units(trials: Trials) -> pd.DataFrame:
    """Each participant in each condition, indexed by their first trial in it."""
    labels = {
        "participant": pd.Index(trials.participants)[trials.participant],
        "condition": pd.Index(trials.conditions)[trials.condition],
    }
    return pd.DataFrame(labels, trials.offset).drop_duplicates()


def measure(trials: Trials, history: Trials | None = None) -> dict[str, NDArray]:
    """Each measure by unit, after any axis of sets. It is NaN where it has no trials.

    Staying and shifting are judged against `history`, which by default is the trials' own.
    """
    past, starts = history or trials, units(trials).index.to_numpy()
    last_choice, after_win = past.previous(past.choice), past.previous(past.outcome > 0)
    follows, stayed = (trials.choice > 0) & (last_choice > 0), trials.choice == last_choice
    measures = {
        "win_stay": _share(stayed, follows & after_win, starts),
        "lose_shift": _share(~stayed, follows & ~after_win, starts),
    }
    if not trials.correct.any():
        return measures

    scored, late = trials.scored, trials.after_a_reversal
    error = scored & ~trials.chose_correct
    repeats = error & trials.previous(error) & ~trials.reversal
    in_a_run = repeats | np.roll(repeats, -1, axis=-1)
    has_switched = latest(trials.chose_correct) >= trials.phase_start
    accuracy = _share(trials.chose_correct, scored, starts)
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


def behaviour_tables(trials: Trials, groups: pd.Series) -> Measured:
    """`groups` has each participant's group."""
    table = units(trials)
    table.insert(1, "group", table["participant"].map(groups))
    starts, table = table.index.to_numpy(), table.reset_index(drop=True)
    behaviour = table.assign(
        n_trials=np.diff([*starts, len(trials.choice)]),
        n_missed=np.add.reduceat(trials.choice == 0, starts, dtype=int),
        **measure(trials),
    )
    phases = NO_TABLE
    if trials.reversal.any():
        late, hit = trials.after_a_reversal, trials.chose_correct
        phases = pd.concat(
            table.assign(phase=phase, accuracy=_share(hit, trials.scored & at, starts))
            for phase, at in {"acquisition": ~late, "reversal": late}.items()
        ).sort_index(kind="stable", ignore_index=True)
    return Measured(behaviour=behaviour, phase_accuracy=phases)
