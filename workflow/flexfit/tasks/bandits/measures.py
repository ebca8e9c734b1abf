"""Accuracy, feedback sensitivity and errors, for each participant in each condition."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.task import Criterion
from flexfit.data.trials import Trials, latest
from flexfit.tables import NO_TABLE, Tables


class Units:
    """Each participant in each condition. Where blocks carry over, their trials interleave."""

    def __init__(self, trials: Trials) -> None:
        person = np.repeat(trials.participant, trials.length)
        cell = person * len(trials.conditions) + trials.trial_condition
        _, self.firsts, self.of_trial = np.unique(cell, return_index=True, return_inverse=True)
        in_order = (np.diff(cell) >= 0).all()
        self._order = slice(None) if in_order else np.argsort(cell, kind="stable")
        self._starts = np.flatnonzero(np.diff(cell[self._order], prepend=-1))

    def count(self, events: NDArray) -> NDArray:
        return np.add.reduceat(events[..., self._order], self._starts, axis=-1, dtype=np.int32)

    def per(self, events: NDArray, others: NDArray) -> NDArray:
        with np.errstate(invalid="ignore"):
            return self.count(events) / self.count(others)

    def share(self, events: NDArray, among: NDArray) -> NDArray:
        return self.per(events & among, among)


def units(trials: Trials) -> pd.DataFrame:
    """The units' labels, indexed by their first trial."""
    firsts = Units(trials).firsts
    people = trials.participant[trials.trial_series[firsts]]
    labels = {
        "participant": pd.Index(trials.participants)[people],
        "condition": pd.Index(trials.conditions)[trials.trial_condition[firsts]],
    }
    return pd.DataFrame(labels, firsts)


def measure(
    trials: Trials, history: Trials | None = None, criterion: Criterion | None = None
) -> dict[str, NDArray]:
    """Each measure by unit, after any axis of sets. It is NaN where it has no trials.

    Each choice is judged against the earlier ones of `history`, which by default is the trials'
    own. Only so do a right model's one-step-ahead draws match people on average.
    """
    past, unit = history or trials, Units(trials)
    last_choice, after_win = past.previous(past.choice), past.previous(past.outcome > 0)
    follows, stayed = (trials.choice > 0) & (last_choice > 0), trials.choice == last_choice
    measures = {
        "win_stay": unit.share(stayed, follows & after_win),
        "lose_shift": unit.share(~stayed, follows & ~after_win),
    }
    if not trials.correct.any():
        return measures

    scored, late = trials.scored, trials.after_a_reversal
    # Only a choice of the option that was correct before the reversal is perseverative.
    error, past_error = (scored & (t.choice == t.formerly_correct) for t in (trials, past))
    after_error = past.previous(past_error) & ~past.reversal
    repeats = error & after_error
    # The second error of a run makes the first count too.
    second = repeats & ~past.previous(past_error & after_error)
    in_a_run = np.add(repeats, np.roll(second, -1, axis=-1), dtype=np.int8)
    has_switched = latest(past.previous(past.chose_correct) & ~past.reversal) >= past.phase_start
    accuracy = unit.share(trials.chose_correct, scored)
    return {
        "accuracy": accuracy,
        **measures,
        "perseverative_errors": unit.per(in_a_run, scored & late),
        "error_rate": 1 - accuracy,
        "errors_before_switch": unit.share(error & ~has_switched, scored),
        "regressive_errors": unit.share(error & has_switched, scored),
        # Choices that are drawn along someone else's history trigger no reversal.
        **(_criterion_measures(trials, criterion, unit) if criterion and not history else {}),
    }


def progress(trials: Trials) -> tuple[NDArray, NDArray]:
    """On each trial, the correct choices in a row and the trials so far in this phase."""
    index = np.arange(len(trials.position))
    length = index - trials.phase_start + 1
    return np.minimum(index - latest(~trials.chose_correct), length), length


def criterion_met(trials: Trials, criterion: Criterion) -> NDArray:
    """The trials that trigger a reversal. A run's last trial may, although none follows it."""
    streak, length = progress(trials)
    final = np.maximum.reduceat(trials.position * trials.scored, trials.offset, axis=-1)
    left = np.repeat(final, trials.length, axis=-1) - trials.position
    learnt = (streak >= criterion.correct_in_a_row) & (length >= criterion.block_trials[0])
    return np.where(left == 0, learnt, np.roll(trials.reversal, -1, axis=-1) & (left > 0))


def _criterion_measures(trials: Trials, criterion: Criterion, unit: Units) -> dict[str, NDArray]:
    """Means over runs, or over blocks that carry over. One that never learns counts in full."""
    met, scored = criterion_met(trials, criterion), trials.scored
    begins = (trials.position == 0) | (np.diff(trials.trial_condition, prepend=0) != 0)
    start = latest(begins)
    opens = scored & (latest(trials.previous(scored) & ~begins) < start)
    learning = scored & (latest(trials.previous(met) & ~begins) < start)
    return {
        "reversals": unit.per(met, opens),
        "reversals_per_100": 100 * unit.per(met, scored),
        "trials_to_criterion": unit.per(learning, opens),
    }


type Measure = Callable[[Trials], dict[str, NDArray]]


class Measured(Tables):
    behaviour: pd.DataFrame
    phase_accuracy: pd.DataFrame  # where the task reverses


def behaviour_tables(trials: Trials, groups: pd.Series, measure: Measure = measure) -> Measured:
    """`groups` has each participant's group."""
    table, unit = units(trials).reset_index(drop=True), Units(trials)
    table.insert(1, "group", table["participant"].map(groups))
    behaviour = table.assign(
        n_trials=np.bincount(unit.of_trial),
        n_missed=unit.count(trials.choice == 0).astype(int),
        **measure(trials),
    )
    phases = NO_TABLE
    if trials.reversal.any():
        late, hit = trials.after_a_reversal, trials.chose_correct
        phases = pd.concat(
            table.assign(phase=phase, accuracy=unit.share(hit, trials.scored & at))
            for phase, at in {"acquisition": ~late, "reversal": late}.items()
        ).sort_index(kind="stable", ignore_index=True)
    return Measured(behaviour=behaviour, phase_accuracy=phases)
