"""What the codes in each role's column stand for."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data import cells
from flexfit.data.cells import code_key, find_column
from flexfit.data.problems import Problems
from flexfit.data.rows import TrialRows, role_columns
from flexfit.data.trials import LETTERS
from flexfit.errors import FlexfitError, suggest

_RIGHT_WRONG = (["1", "yes", "correct"], ["0", "no", "incorrect", "wrong"])
_IF_MISSED = "If this marks a missed trial, add it to data.missed_when."
_IS_EMPTY = f"an answered trial needs a value here. Fill it in. {_IF_MISSED}"
_HINTS = {
    "choice": (
        "If it is a further option, list it in data.options. If each run has its own options, "
        "write `options: per_run`."
    ),
    "outcome": (
        "For amounts of varying size, write `outcomes: {win_above: 0}`. If the column gives the "
        "option that paid, name it in data.columns.rewarded_option."
    ),
}


class Coding(NamedTuple):
    """The codes of each meaning, and the key of the config that lists them."""

    key: str
    codes: Sequence[Sequence[str]]
    meanings: Sequence[str]

    def __str__(self) -> str:
        pairs = zip(self.codes, self.meanings, strict=True)
        return ", ".join(f"{meaning} = {' or '.join(codes)}" for codes, meaning in pairs)

    def numbers(self) -> dict[str | float, int]:
        """Each code's meaning, counted from 1."""
        if len(self.codes) != len(self.meanings):
            raise FlexfitError(
                f"{self.key}: give {len(self.meanings)} codes ({', '.join(self.meanings)}), not "
                f"{len(self.codes)}."
            )
        found: dict[str | float, int] = {}
        for number, codes in enumerate(self.codes, 1):
            for code in codes:
                if found.setdefault(code_key(code), number) != number:
                    raise FlexfitError(f"{self.key}: {code!r} is given two meanings.")
        return found


class Codebook:
    """The coding of each role that the files have."""

    def __init__(self, rows: TrialRows, data: Data, options: int, problems: Problems) -> None:
        self.rows, self.options, self.data, self.problems = rows, options, data, problems
        self.columns = {role: name for role, name in role_columns(data).items() if rows.has(name)}
        letters, outcomes = LETTERS[:options], data.outcomes
        codes = [[letter] for letter in letters] if data.options == "per_run" else data.options
        named = Coding("data.options", codes, letters)
        codings = dict.fromkeys(("choice", "correct_option", "rewarded_option"), named)
        codings["correct"] = Coding("data.codings", _RIGHT_WRONG, ("right", "wrong"))
        if outcomes.win_above is None:
            feedback = (outcomes.win, outcomes.loss)
            codings["outcome"] = Coding("data.outcomes", feedback, ("win", "loss"))
        own = {role: find_column(data.codings, name) for role, name in self.columns.items()}
        if side := next((r for r in ("side_of_a", "side_of_correct") if r in self.columns), None):
            sides = data.codings.get(own["choice"] or own[side] or "", codes)
            codings[side] = codings["choice"] = Coding("data.codings", sides, ("1st", "2nd"))
        self.codings = {
            role: Coding(f"data.codings.{name}", data.codings[name], coding.meanings)
            if (name := own[role])
            else coding
            for role, coding in codings.items()
            if role in self.columns
        }
        coded = [self.columns[role] for role in self.codings]
        problems += [
            f"data.codings: {name!r} is not a coded column in use. {suggest(name, coded)}"
            for name in data.codings
            if not find_column(coded, name)
        ]
        for coding in self.codings.values():
            coding.numbers()  # refuses one that cannot be read, before any cell is blamed
        rows.codings += [f"Column {self.columns[r]!r} ({r}): {c}" for r, c in self.codings.items()]
        if data.options == "per_run":
            self.rows.codings.append(
                f"{', '.join(letters)} are each run's options, in natural order"
            )

    def __contains__(self, role: str) -> bool:
        return role in self.codings

    def refuse(self, text: pd.Series, fault: str) -> None:
        self.problems += cells.complain(text, self.rows.locate, fault)

    def read(
        self, role: str, needed: pd.Series, gaps: bool = False, coding: Coding | None = None
    ) -> pd.Series:
        """Each row's meaning from 1, or NaN. `needed` rows must hold a code, or may have `gaps`."""
        if role not in self:
            return pd.Series(np.nan, index=needed.index)
        coding, text = coding or self.codings[role], self.rows[self.columns[role]]
        numbers = coding.numbers()
        values = cells.per_value(text, lambda cell: numbers.get(code_key(cell), np.nan), float)
        stray = text[needed & values.isna()]
        if gaps:
            stray = stray[~cells.is_missing(stray)]
        example = f", as in {{{text.name}: [first, second]}}" * (coding.key == "data.codings")
        fault = f"not in the coding ({coding}). Correct it or {coding.key}{example}. {_IF_MISSED}"
        self.refuse(stray, f"{fault} {_HINTS.get(role, '')}")
        return values.reindex(needed.index)

    def read_outcomes(self, conditions: pd.Series, needed: pd.Series) -> pd.Series:
        """+1 for a win and −1 for a loss, by the codes of each row's condition; or the amounts."""
        if (neutral := self.data.outcomes.win_above) is not None:
            amounts = self.read_numbers(self.columns["outcome"], needed).where(needed) - neutral
            scale = self.data.outcomes.scale or amounts.abs().max() or 1
            self.rows.codings.append(
                f"Column {self.columns['outcome']!r} (outcome): a win is above {neutral:g}, and "
                f"models learn from (amount − {neutral:g}) / {scale:g}"
            )
            return amounts / scale
        labels = list(conditions.unique())
        meaning = pd.Series(np.nan, index=needed.index)
        for level, own in self.data.outcomes.by_condition.items():
            here = cells.per_value(conditions, partial(_has_level, level), bool)
            key = "data.outcomes.by_condition"
            if not here.any():
                advice = suggest(level, labels) if any(labels) else "Set data.columns.condition."
                self.problems.append(f"{key}: no condition is {level!r}. {advice}")
            coding = Coding(f"{key}.{level}", (own.win, own.loss), ("win", "loss"))
            self.rows.codings.append(f"In {level}: {coding}")
            here &= needed
            meaning = meaning.mask(here, self.read("outcome", here, coding=coding))
            needed = needed & ~here
        return 3 - 2 * meaning.mask(needed, self.read("outcome", needed))

    def read_numbers(self, column: str, needed: pd.Series) -> pd.Series:
        """Other rows may hold anything, and give NaN."""
        text, numbers = self.rows[column][needed], pd.Series(np.nan, index=needed.index)
        with self.problems.gathering():
            numbers = cells.to_numbers(text, self.rows.locate, _IF_MISSED, self.rows.table)
            self.refuse(text[numbers.isna()], _IS_EMPTY)
        return numbers.reindex(needed.index)

    def read_labels(self, columns: list[str], needed: pd.Series) -> list[pd.Series]:
        """A number from 1 for each label that these columns share."""
        texts, numbers = [self.rows[column][needed] for column in columns], dict[object, int]()
        for text in texts:
            self.refuse(text[cells.is_missing(text)], _IS_EMPTY)

        def number(label: str) -> int:
            return numbers.setdefault(code_key(label), len(numbers) + 1)

        return [cells.per_value(text, number, float).reindex(needed.index) for text in texts]


def _has_level(level: str, label: str) -> bool:
    return code_key(level) in map(code_key, [label, *label.split("/")])
