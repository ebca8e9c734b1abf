"""Rewrites rows that are not yet a trial each, in codes that all runs share."""

import numpy as np
import pandas as pd

from flexfit.config.data import Data, Range, Source
from flexfit.data import cells
from flexfit.data.cells import code_key, listing, natural_key
from flexfit.data.exclusions import within
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows, role_columns
from flexfit.data.series import name_series
from flexfit.data.trials import LETTERS


def marked_missed(rows: TrialRows, data: Source) -> pd.Series:
    """The rows that `missed_when` marks."""
    missed = pd.Series(False, index=rows.table.index)
    for column, mark in data.missed_when.items():
        if isinstance(mark, Range):
            missed |= within(cells.number_or_nan(rows[column]), mark)
        else:
            missed |= cells.matches(rows[column], mark)
    return missed


def refuse_formula_errors(rows: TrialRows, data: Data) -> None:
    """A spreadsheet's error stands for a lost value, not for a miss. On a miss none is needed."""
    missed, problems = marked_missed(rows, data), Problems()
    if rows.has(data.columns.choice):
        missed |= rows[data.columns.choice] == ""
    labels = [*data.columns.participant, *data.columns.run, *data.columns.condition]
    fault = (
        "a formula failed there. Restore the value or, if the trial was missed, list this text "
        "in data.missed_when."
    )
    for column in filter(rows.has, dict.fromkeys([*role_columns(data).values(), *labels])):
        text = rows[column]
        failed = cells.per_value(text, lambda cell: bool(cells.FORMULA_ERROR.fullmatch(cell)), bool)
        spared = missed & (column not in [*labels, *data.missed_when])
        refused = failed & ~missed if column not in labels else failed
        problems += cells.complain(text[refused], rows.locate, fault)
        if (failed & spared).any():
            rows[column] = text.mask(failed & spared, "")
    problems.raise_any()


def fold_events(rows: TrialRows, data: Data) -> Data:
    """Where outcomes have rows of their own, move each to the row of the choice before it.

    Returns the config that describes the rows afterwards.
    """
    columns = data.columns
    coded = columns.outcome and data.outcomes.win and data.options != "per_run"
    if not (coded and rows.has(columns.choice)):
        return data
    choices, events = rows[columns.choice], rows[columns.outcome]
    options = data.codings.get(cells.find_column(data.codings, str(choices.name)) or "")
    chose = cells.matches(choices, [code for codes in options or data.options for code in codes])
    lost = cells.matches(events, data.outcomes.loss) & ~cells.is_missing(events)
    fed_back = cells.matches(events, data.outcomes.win) | lost
    if (chose & fed_back).any() or not (chose.any() and fed_back.any()):
        return data
    starts = chose | (marked_missed(rows, data) & ~fed_back)
    fault = "neither a choice nor an outcome in this log of events. Drop it with data.keep_rows."
    problems = Problems(cells.complain(choices[~starts & ~fed_back], rows.locate, fault))
    files = pd.Series(rows.file[choices.index], choices.index)
    logs = [files, rows.participant, *(rows[name] for name in [*columns.run, *columns.condition])]
    owner = choices.index.to_series().where(starts).groupby(logs).ffill()[fed_back].dropna()
    outcomes, owner = events[owner.index], owner.astype(int)
    second = lost[owner.index] != lost[owner.index].groupby(owner).transform("first")
    fault = "the choice before it already has the other outcome. Drop one with data.keep_rows."
    problems += cells.complain(outcomes[second], rows.locate, fault)
    problems.raise_any()

    if early := fed_back.sum() - len(owner):
        rows.notes.append(Note(f"Outcomes before a run's first choice were dropped ({early:,})"))
    # A log that records losses has lost something where a choice has no outcome.
    otherwise = "" if lost.any() else data.outcomes.loss[0]
    fact = "Outcomes were read from the rows after each choice"
    rows.notes.append(Note(fact if lost.any() else f"{fact}, and a choice with none is a loss"))
    name = f"{columns.outcome} (after the choice)"
    rows[name] = outcomes.groupby(owner).first().reindex(choices.index, fill_value=otherwise)
    rows.keep(starts)
    return data.model_copy(update={"columns": columns.model_copy(update={"outcome": name})})


def name_options(
    trials: pd.DataFrame, rows: TrialRows, data: Data, count: int, problems: Problems
) -> None:
    """Rewrite each run's own options as A, B and so on, in natural order."""
    roles = (data.columns.choice, data.columns.correct_option, data.columns.rewarded_option)
    columns = [str(c) for c in roles if rows.has(c) and not cells.find_column(data.codings, str(c))]
    if not columns:
        return
    missed = marked_missed(rows, data)
    text = pd.concat({c: rows[c][~missed & ~cells.is_missing(rows[c])] for c in columns})
    spelling = {code_key(code): code for code in text.unique()}
    codes = sorted(spelling.values(), key=natural_key)
    rank = {code_key(code): place for place, code in enumerate(codes)}
    ranks = cells.per_value(text, lambda code: rank[code_key(code)], int)
    series = trials["series"][text.index.get_level_values(1)].to_numpy()
    option = ranks.groupby(series).rank(method="dense")
    for crowded in np.unique(series[option > count])[:5]:
        index = (trials["series"] == crowded).idxmax()
        found = listing(codes[place] for place in ranks[series == crowded].unique())
        problems.append(
            f"{rows.locate(index)}: {name_series(trials.loc[index])} has the options {found}, but "
            f"there should be {count}. Check data.columns.run, data.missed_when and task.options."
        )
    problems.raise_any()
    named = pd.Series(np.array(list(LETTERS))[option.astype(int) - 1], text.index, dtype=object)
    for column in set(named.index.get_level_values(0)):
        unnamed = rows[column] if column in data.missed_when else ""
        rows[column] = named[column].reindex(missed.index).fillna(unnamed)
