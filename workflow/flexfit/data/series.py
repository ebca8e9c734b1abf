"""Puts rows in order, as series: one participant's trials from a fresh start."""

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data import cells
from flexfit.data.cells import listing, natural_key
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows

MAX_SERIES_TRIALS = 20_000
SPLIT = "If these are separate runs or conditions, set data.columns.run or .condition."


def arrange(rows: TrialRows, data: Data, problems: Problems) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each row's series, position and trial number, in order; and the table of conditions."""
    condition, conditions = _cross(rows, data.columns.condition, data.condition_levels, problems)
    run, runs = _cross(rows, data.columns.run, {}, problems)
    numbered = rows.has(data.columns.trial)
    trial = _trial_numbers(rows, data.columns.trial, problems) if numbered else None
    person, later = pd.factorize(rows.participant, sort=True)[0], runs.index.get_indexer(run)
    keys = np.array([person, _start(condition, conditions, data), _start(run, runs, data)])
    order = np.lexsort((rows.table.index if trial is None else trial, later, *keys[::-1]))
    trials = pd.DataFrame({"participant": rows.participant, "condition": condition, "run": run})
    trials = trials.iloc[order].astype(str)
    trials["series"] = np.r_[0, np.diff(keys[:, order]).any(axis=0).cumsum()]
    trials["position"] = trials.groupby("series").cumcount()
    trials["trial"] = trials["position"] + 1 if trial is None else trial
    for factor, levels in conditions.items():
        trials[f"factor.{factor}"] = trials["condition"].map(levels)
    by = f"column {data.columns.trial!r}" if numbered else "as the rows come"
    rows.codings.append(f"Order of trials: {by}")
    rows.codings += [f"Learning goes on when {column!r} changes" for column in data.carry_over]
    problems += [
        f"data.carry_over: {column!r} changes only where another column of data.columns.run or "
        ".condition restarts the learner. List that one in data.carry_over too, or remove this."
        for column in data.carry_over
        if rows[column].groupby(trials["series"]).nunique().max() < 2
    ]
    if trial is not None:
        _check_numbers(trials, rows, problems)
    elif not numbered:
        _check_one_file(trials, rows, problems)
    for index in trials.index[trials["position"] == MAX_SERIES_TRIALS]:
        problems.append(
            f"{rows.locate(index)}: {name_series(trials.loc[index])} has over "
            f"{MAX_SERIES_TRIALS:,} trials in one run, which is the limit. {SPLIT}"
        )
    return trials, conditions


def _start(labels: pd.Series, levels: pd.DataFrame, data: Data) -> pd.Series:
    """A number for each row. Labels that differ only in what carries over share one."""
    afresh = levels.drop(columns=data.carry_over, errors="ignore").to_numpy()
    numbers = pd.factorize(pd.Series(map(tuple, afresh)))[0]
    return labels.map(pd.Series(numbers, levels.index)).fillna(0)


def _continues(trials: pd.DataFrame) -> pd.Series:
    """Which trials follow another of the same run."""
    return (trials["position"] > 0) & (trials["run"] == trials["run"].shift())


def name_series(trial: pd.Series) -> str:
    """The series that a trial belongs to, in words."""
    parts = ("participant", "condition", "run")
    return ", ".join(f"{part} {trial[part]!r}" for part in parts if trial[part])


def _cross(
    rows: TrialRows, columns: list[str], levels: dict[str, list[str]], problems: Problems
) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's label from these columns, and the combinations that occur, in order."""
    if not columns:
        return pd.Series("", index=rows.table.index), pd.DataFrame(index=pd.Index([], dtype=str))
    parts, ranks = {}, {}
    for column in columns:
        values, listed = rows[column], levels.get(column, [])
        with problems.gathering():
            values = cells.respell(values, listed, rows.locate)
        if listed:
            stray, fault = ~values.isin(listed), f"data.condition_levels lists {listing(listed)}."
        else:
            stray = values.isin(["", "n/a", "NaN", "nan"])
            fault = "every trial needs a value here. Drop other rows with data.keep_rows."
        problems += cells.complain(values[stray], rows.locate, fault)
        order = dict.fromkeys([*listed, *sorted(values.unique(), key=natural_key)])
        parts[column], ranks[column] = values, {level: i for i, level in enumerate(order)}
    frame = pd.DataFrame(parts)
    labels = cells.join_columns(frame, "/")
    first = labels.drop_duplicates()
    found = frame.loc[first.index].set_axis(pd.Index(first.to_numpy(), dtype=str)).astype(str)
    return labels, found.sort_values(list(parts), key=lambda part: part.map(ranks[part.name]))


def _trial_numbers(rows: TrialRows, column: str | None, problems: Problems) -> pd.Series | None:
    advice = (
        f'Drop rows that are not trials with data.keep_rows, as in {{{column}: "*"}}, or set '
        "data.columns.trial to null."
    )
    with problems.gathering():
        numbers = cells.to_numbers(rows[column], rows.locate, advice, rows.table)
        whole = (numbers % 1 == 0) & (numbers.abs() < 1e15)
        if whole.all():
            return numbers.astype(int)
        fault = f"not a whole trial number. {advice}"
        problems += cells.complain(rows[column][~whole], rows.locate, fault)
    return None


def _check_numbers(trials: pd.DataFrame, rows: TrialRows, problems: Problems) -> None:
    step = trials["trial"].diff().where(_continues(trials))
    repeats = trials.assign(earlier=np.roll(trials.index, 1))[step == 0]
    firsts = repeats.drop_duplicates("participant")
    for index, trial in firsts.head(5).iterrows():
        problems.append(
            f"{rows.locate(index)}: trial {trial['trial']} of {name_series(trial)} is a duplicate "
            f"of {rows.locate(trial['earlier'])}."
        )
    if len(repeats) > min(len(firsts), 5):
        problems[-1] += (
            f" In all, {len(repeats):,} rows are duplicates ({listing(firsts['participant'])})."
        )
    if len(repeats):
        problems[-1] += (
            f" {SPLIT} If the count restarts but learning goes on, set data.columns.trial to null,"
            " or list the runs' column in data.carry_over too."
            " If people share an ID, add their group or site to data.columns.participant."
            " Otherwise keep one row or file."
        )
    if len(gapped := trials["participant"][step > 1].unique()):
        fact = "Trial numbers have gaps, and the trials on either side count as consecutive"
        rows.notes.append(Note(fact, gapped))


def _check_one_file(trials: pd.DataFrame, rows: TrialRows, problems: Problems) -> None:
    """Row order is the order of trials only within one file."""
    file = rows.file[trials.index]
    starts = trials.assign(earlier=np.roll(trials.index, 1))
    starts = starts[(file != np.roll(file, 1)) & _continues(trials)]
    for index, trial in starts.drop_duplicates("participant").head(5).iterrows():
        problems.append(
            f"{rows.locate(index)}: {name_series(trial)} already has trials in "
            f"{rows.paths[rows.file[trial['earlier']]]}. {SPLIT} If they are one run, set "
            "data.columns.trial. If one file is a copy or a false start, move it away."
        )
