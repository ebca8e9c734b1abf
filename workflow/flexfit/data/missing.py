"""Codes for a missing value: those that the config lists, and those that it forgot."""

import re

import pandas as pd

from flexfit.config.data import MissingValues
from flexfit.data import cells
from flexfit.data.cells import Locate, find_column

_LIKE_A_CODE = re.compile(r"-[1789]|-?(9+[6-9]|66+|77+|88+|10{3,})(\.9+)?")
_FEWEST_VALUES = 5


def codes_of(missing_values: MissingValues | None, column: str) -> list[str]:
    if isinstance(missing_values, dict):
        return missing_values.get(find_column(missing_values, column) or "", [])
    return missing_values or []


def codes_among_values(text: pd.Series, missing_values: MissingValues, locate: Locate) -> list[str]:
    """Problems where a code for all columns could be a real value of this one."""
    if isinstance(missing_values, dict):
        return []
    values, coded = cells.number_or_nan(text), cells.is_missing(text, missing_values)
    low, high = values[~coded].min(), values[~coded].max()
    fault = (
        f"data.missing_values would erase it, yet the column runs from {low:g} to {high:g}. "
        "Give the codes by column, as in `missing_values: {age: [99]}`."
    )
    return cells.complain(text[coded & values.between(low, high)], locate, fault)


def unlisted_codes(text: pd.Series, missing_values: MissingValues, locate: Locate) -> list[str]:
    """Problems for values far from the rest that look like a code, or repeat as a code would."""
    column = str(text.name)
    text = text[~cells.is_missing(text, codes_of(missing_values, column))]
    values = cells.number_or_nan(text).dropna()
    counts = values.map(values.value_counts())
    repeats = values.isin([values.min(), values.max()]) & counts.between(2, len(values) / 4)
    repeats &= values % 1 == 0
    code_like = values.map(lambda value: bool(_LIKE_A_CODE.fullmatch(f"{value:.15g}"))).astype(bool)
    if not code_like[values < 0].all():
        code_like &= ~values.between(-9, 0)  # a column of differences, where −1 is ordinary
    rest = values[~(code_like | repeats)]
    if rest.nunique() < _FEWEST_VALUES:
        # A short scale has repeats at both ends, so only the look of a value can tell.
        rest, repeats = values[~code_like], repeats & False
    if len(rest) < _FEWEST_VALUES:
        return []
    beyond = pd.concat([rest.min() - values, values - rest.max()], axis=1).max(axis=1)
    # The spread of a few values is uncertain, so they must be further away.
    sds = beyond / (rest.std() * (1 + 5 / len(rest)))
    impossible = (values < 0) & ((rest.min() >= 10) | ((rest.min() >= 0) & repeats & (sds > 1)))
    plainly_a_code = code_like & (values.abs() > 9)
    far = (plainly_a_code & (sds > 2.5)) | ((code_like | repeats) & (sds > 4))
    far |= code_like & impossible
    codes = ", ".join(f"{value:.15g}" for value in values[far].unique())
    fault = (
        f"the other values run from {rest.min():g} to {rest.max():g}. If it means missing, write "
        f"data.missing_values: {{{column}: [{codes}]}}. If it is real, add missing_code to "
        "data.accept."
    )
    return cells.complain(text[far.index[far]], locate, fault)
