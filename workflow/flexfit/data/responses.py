"""Reads choices, feedback and the correct option out of the user's codes."""

from collections.abc import Sequence
from copy import copy
from functools import partial

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.config.task import TaskDesign
from flexfit.data import cells
from flexfit.data.cells import code_key, find_column, listing
from flexfit.data.layouts import marked_missed
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows, role_columns
from flexfit.data.series import name_series
from flexfit.errors import FlexfitError, suggest

_RIGHT_WRONG = (["1", "yes", "correct"], ["0", "no", "incorrect", "wrong"])
_IF_MISSED = "If this marks a missed trial, add it to data.missed_when."


class Codebook:
    """The two codes of each role's column. The first reads as 1, and the second as 0."""

    def __init__(self, rows: TrialRows, data: Data) -> None:
        self.rows = rows
        self.own = data.codings
        self.per_run = data.options == "per_run"
        self.by_condition = data.outcomes.by_condition
        self.columns = {role: name for role, name in role_columns(data).items() if rows.has(name)}
        codes = (["A"], ["B"]) if data.options == "per_run" else data.options
        options = ("data.options", codes, ("A", "B"))
        self.codings = {
            "choice": options,
            "correct_option": options,
            "correct": ("data.codings", _RIGHT_WRONG, ("right", "wrong")),
            "outcome": ("data.outcomes", (data.outcomes.win, data.outcomes.loss), ("win", "loss")),
        }
        if side := next((r for r in ("side_of_a", "side_of_correct") if r in self.columns), None):
            coded = (find_column(self.own, self.columns[role]) for role in ("choice", side))
            sides = next((self.own[name] for name in coded if name), codes)
            self.codings[side] = self.codings["choice"] = ("data.codings", sides, ("1st", "2nd"))
        self.codings = {role: c for role, c in self.codings.items() if role in self.columns}
        for role, (_, _, meanings) in self.codings.items():
            if name := find_column(self.own, self.columns[role]):
                self.codings[role] = ("data.codings", self.own[name], meanings)

    def check(self, problems: Problems) -> None:
        coded = [self.columns[role] for role in self.codings]
        problems += [
            f"data.codings: {name!r} is not a coded column in use. {suggest(name, coded)}"
            for name in self.own
            if not find_column(coded, name)
        ]
        for key, (first, second), _ in self.codings.values():
            if both := [code for code in first if code_key(code) in map(code_key, second)]:
                raise FlexfitError(f"{key}: {both[0]!r} is given both meanings.")

    def describe(self) -> list[str]:
        lines = [f"Column {self.columns[r]!r} ({r}): {self._key(r)}" for r in self.codings]
        lines += ["A and B are each run's two options, in natural order"] if self.per_run else []
        return lines + [
            f"In {level}: win = {' or '.join(own.win)}, loss = {' or '.join(own.loss)}"
            for level, own in self.by_condition.items()
        ]

    def _key(self, role: str) -> str:
        _, codes, meanings = self.codings[role]
        return ", ".join(f"{m} = {' or '.join(c)}" for c, m in zip(codes, meanings, strict=True))

    def read(self, role: str, needed: pd.Series, problems: Problems, gaps: bool) -> pd.Series:
        """1, 0 or NaN for each row. `needed` rows must hold a code or, if `gaps`, nothing."""
        if role not in self.codings:
            return pd.Series(np.nan, index=needed.index)
        key, (first, second), _ = self.codings[role]
        text = self.rows[self.columns[role]]
        values = _decode(text, first, second).reindex(needed.index)
        stray = text[needed & values.isna()]
        if gaps:
            stray = stray[~cells.is_missing(stray)]
        key += f", as in {{{text.name}: [first, second]}}" if key == "data.codings" else ""
        fault = f"not in the coding ({self._key(role)}). Correct it or {key}. {_IF_MISSED}"
        if role == "choice":
            fault += (
                " If each run has its own two options, write `options: per_run`."
                " A third option cannot be fitted."
            )
        problems += cells.complain(stray, self.rows.locate, fault)
        return values

    def read_outcomes(
        self, conditions: pd.Series, needed: pd.Series, problems: Problems
    ) -> pd.Series:
        """1 for a win and 0 for a loss, by the codes of each row's condition."""
        labels = list(conditions.unique())
        won = pd.Series(np.nan, index=needed.index)
        for level, own in self.by_condition.items():
            here = cells.per_value(conditions, partial(_has_level, level), bool)
            if not here.any():
                problems.append(
                    f"data.outcomes.by_condition: no condition is {level!r}. "
                    + (suggest(level, labels) if any(labels) else "Set data.columns.condition.")
                )
            book = copy(self)
            coding = (f"data.outcomes.by_condition.{level}", (own.win, own.loss), ("win", "loss"))
            book.codings, book.own = {"outcome": coding}, {}
            book.check(problems)
            won = won.mask(here & needed, book.read("outcome", here & needed, problems, gaps=False))
            needed = needed & ~here
        return won.mask(needed, self.read("outcome", needed, problems, gaps=False))


def _has_level(level: str, label: str) -> bool:
    return code_key(level) in map(code_key, [label, *label.split("/")])


def _decode(text: pd.Series, first: Sequence[str], second: Sequence[str]) -> pd.Series:
    meaning = {code_key(code): 1.0 for code in first} | {code_key(code): 0.0 for code in second}
    return cells.per_value(text, lambda cell: meaning.get(code_key(cell), np.nan), float)


def read_responses(
    trials: pd.DataFrame, book: Codebook, data: Data, task: TaskDesign | None, problems: Problems
) -> pd.DataFrame:
    """`choice`, `outcome` and `correct_option` for the arranged `trials`."""
    rows, series = book.rows, trials["series"]
    book.check(problems)
    missed = marked_missed(rows, data).reindex(trials.index)
    response_role = "choice" if "choice" in book.codings else "correct"
    response = book.read(response_role, ~missed, problems, gaps=True).mask(missed)
    answered = response.notna()
    # Cells refused above are not misses, so a fault beside them is worth reporting too.
    attempted = answered | ~(missed | cells.is_missing(rows[book.columns[response_role]]))
    attempted = attempted.reindex(trials.index)
    outcome = 2 * book.read_outcomes(trials["condition"], attempted, problems) - 1
    correct_option = book.read("correct_option", answered, problems, gaps=True)
    right = book.read("correct", answered, problems, gaps=True).where(answered)
    choice = response
    if "side_of_a" in book.codings:
        choice = _agree(response, book.read("side_of_a", answered, problems, gaps=False))
    from_task = task and task.first_correct and not task.criterion
    if response_role == "correct" or "side_of_correct" in book.codings:
        chose_correct = response
        if "side_of_correct" in book.codings:
            side = book.read("side_of_correct", answered, problems, gaps=False)
            chose_correct = _agree(response, side)
        if "correct_option" in book.codings:
            book.read("correct_option", answered, problems, gaps=False)
        elif task and from_task:
            # Right and wrong alone cannot tell which option came first, so it is called A.
            always_a = pd.Series(1.0, trials.index)
            correct_option = _scheduled(trials, always_a, task, rows, data, problems)
            if task.first_correct == "first_choice":
                rows.notes.append(Note("Option A stands for whichever option was correct at first"))
        else:
            raise FlexfitError(
                "data.columns: the choice can be worked out only if the correct option is known. "
                "Set `correct_option`, describe the task with `first_correct`, or give the chosen "
                "option itself as `choice`."
            )
        choice = _agree(chose_correct, correct_option)
    elif "correct_option" not in book.codings:
        if "correct" in book.codings:
            correct_option = _agree(choice, right)
        elif task and from_task:
            correct_option = _scheduled(trials, choice, task, rows, data, problems)
    if (clash := _agree(_agree(choice, correct_option), right) == 0).any():
        fault = (
            "that contradicts the choice and the correct option. If this column holds the "
            "feedback, take it out of data.columns.correct; otherwise check the codings."
        )
        problems += cells.complain(rows[book.columns["correct"]][clash], rows.locate, fault)
    carried = correct_option.groupby(series).ffill().groupby(series).bfill()
    usable = choice.notna() & outcome.notna()
    return pd.DataFrame(
        {
            "choice": choice.where(usable),
            "outcome": outcome.where(usable),
            "correct_option": correct_option.where(answered, carried),
        }
    )


def _agree(first: pd.Series, second: pd.Series) -> pd.Series:
    """1 where two binary columns are equal, 0 where they differ, NaN where either is unknown."""
    return 1 - (first - second).abs()


def _scheduled(
    trials: pd.DataFrame,
    choice: pd.Series,
    task: TaskDesign,
    rows: TrialRows,
    data: Data,
    problems: Problems,
) -> pd.Series:
    """The correct option that a fixed design gives each trial."""
    by_series = trials.groupby("series")["trial"]
    length = by_series.transform("size")
    complete = length == task.trials
    # Numbers may start at 0, and may carry on from one run to the next.
    origin = 0 if trials["trial"].min() == 0 else 1
    run, place = np.divmod(trials["trial"] - origin, task.trials)
    doubtful = run != run.groupby(trials["series"]).transform("first")
    doubtful |= (place != trials["position"])[complete].any()
    if (unplaced := doubtful & ~complete).any():
        index = unplaced.idxmax()
        problems.append(
            f"{rows.locate(index)}: the {length[index]:,} trials of "
            f"{name_series(trials.loc[index])} cannot be placed among the task's {task.trials:,} "
            f"by their numbers (affected: {listing(trials['participant'][unplaced].unique())}). "
            "Check task.trials and data.columns.trial and .run, or use data.exclude."
        )
    short = trials["participant"][length < task.trials]
    placed = rows.has(data.columns.trial) or not task.reversals_after or "short_runs" in data.accept
    if len(short) and placed:
        rows.notes.append(Note("A run is shorter than the task", short.unique()))
    elif len(short):
        index = short.index[0]
        problems.append(
            f"{rows.locate(index)}: {name_series(trials.loc[index])} has {length[index]:,} of the "
            f"task's {task.trials:,} trials, and no trial numbers to place the reversals by "
            f"(affected: {listing(short.unique())}). Set data.columns.trial or .correct_option. If "
            "these runs only ended early, and lack no row before that, add short_runs to "
            "data.accept."
        )
    if data.options == "per_run" and task.first_correct != "first_choice":
        problems.append(
            "task.first_correct cannot name an option where each run has its own. Set "
            "data.columns.correct_option or .correct, or remove it."
        )
    place = place.mask(complete, trials["position"])
    reversed_ = np.searchsorted(sorted(set(task.reversals_after)), place, side="right") % 2
    if task.first_correct == "first_choice":
        first = choice.groupby(trials["series"]).transform("first")
    else:
        first = pd.Series(float(task.first_correct == "a"), index=trials.index)
    return (first - reversed_).abs()
