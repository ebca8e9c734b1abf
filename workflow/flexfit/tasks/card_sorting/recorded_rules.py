"""Which rule was in force on each card, from the feedback or rules that the files record."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.card_sorting import CardSorting
from flexfit.data import cells
from flexfit.tasks.card_sorting.records import Records

_RIGHT, _WRONG = ["1", "yes", "correct", "right"], ["0", "no", "incorrect", "wrong"]


def feedback_column(
    records: Records, ids: pd.Series, hits: NDArray, order: NDArray, config: CardSorting
) -> tuple[str | None, NDArray]:
    """The column that shows the rules, and 1, 0 or NaN for each row's feedback.

    `hits` (row × dimension) is where the chosen pile matches, and `order` sorts the rows.
    """
    columns, rows = config.columns, records.rows
    if columns.correct:
        return columns.correct, _as_feedback(rows[columns.correct])
    if not columns.rule:
        for name, feedback in _binary_columns(rows):
            sessions = pd.Series(order).groupby(ids.to_numpy()[order])
            fits = [follow(hits[r], feedback[r], config.procedure.run)[1] for _, r in sessions]
            if cells.name_key(name) == "correct" or np.mean(fits) > 0.5:
                return name, feedback
    if rule := cells.find_column(rows.columns, columns.rule or "rule"):
        dimension = _dimensions(records, rule, columns.dimensions)
        return rule, hits[np.arange(len(hits)), dimension].astype(float)
    return None, np.full(len(rows), np.nan)


def check_feedback(records: Records, column: str) -> None:
    text = records.rows[column]
    stray = np.isnan(_as_feedback(text)) & ~cells.is_missing(text)
    records.refuse(column, stray, "expected 1 or 0.")


def _as_feedback(text: pd.Series) -> NDArray:
    return np.select([cells.matches(text, _RIGHT), cells.matches(text, _WRONG)], [1, 0], np.nan)


def _binary_columns(rows: pd.DataFrame) -> Iterator[tuple[str, NDArray]]:
    for name, text in rows.items():
        feedback = _as_feedback(text)
        if set(feedback[~cells.is_missing(text)]) == {0, 1}:
            yield str(name), feedback


def _dimensions(records: Records, column: str, names: tuple[str, ...]) -> NDArray:
    text = records.rows[column]
    first = 0 if cells.matches(text, ["0"]).any() else 1
    place = {
        cells.code_key(code): number
        for number, name in enumerate(names)
        for code in (name, str(number + first))
    }
    found = cells.per_value(text, lambda cell: place.get(cells.code_key(cell), -1), int)
    fault = f"a rule is one of {cells.listing(names)}, or its place among them."
    records.refuse(column, found < 0, fault)
    return found.to_numpy()


def follow(hits: NDArray, feedback: NDArray, run: int) -> tuple[NDArray, bool]:
    """One session's rule on each card, and whether these rules give all of its feedback.

    Each category gets the rule that agrees with the feedback for longest, and in a tie the one
    whose turn it is.
    """
    rules = np.zeros(len(hits), dtype=int)
    start, due, agrees = 0, 0, True
    while start < len(hits):
        tried = {
            rule: _category(hits[start:, rule], feedback[start:], run)
            for rule in (due, (due + 1) % 3, (due + 2) % 3)
        }
        rule = max(tried, key=lambda candidate: tried[candidate][0])
        agreeing, length = tried[rule]
        rules[start : start + length] = rule
        start, due, agrees = start + length, (rule + 1) % 3, agrees and agreeing == np.inf
    return rules, agrees


def _category(right: NDArray, feedback: NDArray, run: int) -> tuple[float, int]:
    """Under one rule, the cards before the feedback first differs, and those in the category."""
    streaks = np.convolve(right.astype(int), np.ones(run, dtype=int))[: len(right)]
    length = int(np.argmax(streaks == run)) + 1 if (streaks == run).any() else len(right)
    differs = np.flatnonzero(right[:length] == 1 - feedback[:length])
    return (float(differs[0]) if len(differs) else np.inf), length
