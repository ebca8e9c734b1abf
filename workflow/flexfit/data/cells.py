"""What the text in a table's cells means: names, codes, numbers and missing values."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from flexfit.errors import FlexfitError

type Locate = Callable[[Any], str]
"""From a row's index label to its place, such as "trials.csv, row 7"."""

MISSING = frozenset({"", "na", "n/a", "nan", "none", "null", "#n/a", "<na>", "#null!", ".", "[]"})
# Not #NULL!, which is how SPSS writes a missing value into a workbook.
FORMULA_ERROR = re.compile(r"#(N/A|NAME\?|(DIV/0|NUM|REF|VALUE|SPILL|CALC|DATA)!)")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_DOTTED = re.compile(r"\d+\.\d+ \d+\.\d+")
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<gap>[., '’])\d{3}((?P=gap)\d{3})*((?!(?P=gap))[.,]\d+)?"
)


def plain(text: str) -> str:
    """Text without the differences that a reader would not notice or mind."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").casefold().split())


def name_key(name: str) -> str:
    """What two spellings of one column's name share."""
    return re.sub(r"[ _-]+", "_", plain(name))


def find_column(columns: Iterable[str], name: str) -> str | None:
    """The column spelled `name`, or else the first that differs only in case or spacing."""
    names = list(columns)
    if name in names:
        return name
    return next((column for column in names if name_key(column) == name_key(name)), None)


def code_key(text: str) -> str | float:
    """What two spellings of one code share: `1`, `1.0`, `1,0` and `TRUE` are one code."""
    text = plain(text)
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return {"true": 1.0, "false": 0.0}.get(text, text)


def per_value(cells: pd.Series, meaning: Callable[[str], Any], dtype: Any = object) -> pd.Series:
    """`meaning` of every cell, worked out once for each distinct text."""
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    meanings = np.array([meaning(v if isinstance(v, str) else "") for v in values], dtype=dtype)
    return pd.Series(meanings[codes], index=cells.index, name=cells.name, dtype=dtype)


def is_missing(cells: pd.Series, extra: Iterable[str] = ()) -> pd.Series:
    """Which cells are empty, a usual word for that, or one of the `extra` codes."""
    return matches(cells, ["", *extra])


def matches(cells: pd.Series, codes: Iterable[str]) -> pd.Series:
    """Which cells hold one of the codes. Any word for "missing" stands for all of them."""
    keys = {code_key(code) for code in codes}
    if keys & MISSING:
        keys |= MISSING
    return per_value(cells, lambda text: code_key(text) in keys, bool)


def same(first: pd.Series, second: pd.Series | int) -> pd.Series:
    """1 where two numbers are equal, 0 where they differ, and NaN where either is unknown."""
    return 1 - np.sign(first - second).abs()


def number_or_nan(cells: pd.Series) -> pd.Series:
    """The cells that plainly are numbers, for a column that need not hold any."""
    return per_value(
        cells, lambda text: key if isinstance(key := code_key(text), float) else np.nan, float
    )


def is_number(text: str) -> bool:
    """Whether text is a number, with or without marks between its thousands."""
    return isinstance(code_key(text), float) or bool(_thousands_mark(plain(text)))


def to_numbers(
    cells: pd.Series, locate: Locate, advice: str = "", table: pd.DataFrame | None = None
) -> pd.Series:
    """The cells as floats, NaN where missing. Takes decimal points or decimal commas.

    `1,250` and `1.250` are thousands if another cell plainly groups its digits with that mark.
    They have decimals if the mark is the column's decimal mark, or else the `table`'s, or else a
    point. Otherwise they are refused.
    """
    texts = {value: plain(value) for value in cells.unique() if isinstance(value, str)}
    texts = {value: text for value, text in texts.items() if text not in MISSING}
    gaps = {value: gap for value, text in texts.items() if (gap := _thousands_mark(text))}
    unclear = {value: text[-4] for value, text in texts.items() if _MAYBE_THOUSANDS.fullmatch(text)}
    grouping = set(gaps.values())
    gaps |= {value: mark for value, mark in unclear.items() if mark in grouping}
    numbers = texts | {value: texts[value].replace(gap, "") for value, gap in gaps.items()}
    if words := [value for value, text in numbers.items() if not _NUMBER.fullmatch(text)]:
        raise FlexfitError(*complain(cells[cells.isin(words)], locate, f"not a number. {advice}"))
    if unclear:
        beside = [] if table is None else pd.unique(table.head(1000).to_numpy().ravel())
        decimal = _decimal_marks(numbers.values()) or _decimal_marks(beside) or {"."}
        if doubtful := [value for value, mark in unclear.items() if mark not in decimal | grouping]:
            fault = (
                "the mark could stand for decimals or for thousands. "
                "Save the table with decimal points and no thousands separators."
            )
            raise FlexfitError(*complain(cells[cells.isin(doubtful)], locate, fault))
    values = {value: float(text.replace(",", ".")) for value, text in numbers.items()}
    return per_value(cells, lambda text: values.get(text, np.nan), float)


def _thousands_mark(text: str) -> str | None:
    """The mark that groups a number's digits, where it cannot be a decimal mark."""
    grouped = None if _NUMBER.fullmatch(text) else _GROUPED.fullmatch(text)
    return grouped["gap"] if grouped else None


def _decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some number plainly uses for decimals."""
    clear = [
        text for text in texts if _NUMBER.fullmatch(text) and not _MAYBE_THOUSANDS.fullmatch(text)
    ]
    return {mark for mark in ".," if any(mark in text for text in clear)}


def complain(cells: pd.Series, locate: Locate, fault: str) -> list[str]:
    """A problem for each of the first few distinct values among these faulty cells."""
    problems = []
    values = cells.unique()
    for value in values[:5]:
        rows = cells.index[cells == value]
        others = f" Also at {_places(rows[1:], locate)}." if len(rows) > 1 else ""
        place = f"{locate(rows[0])}, column {cells.name!r}"
        problems.append(f"{place} holds {value[:60]!r}: {fault.strip()}{others}")
    if len(values) > 5:
        problems[-1] += f" {len(values) - 5:,} more values of this column have the same fault."
    return problems


def _places(rows: Sequence[Hashable], locate: Locate) -> str:
    shown = "; ".join(locate(row) for row in rows[:2])
    return shown + (f" and {len(rows) - 2:,} more rows" if len(rows) > 2 else "")


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    return ", ".join(words[:most]) + (f" and {len(words) - most:,} more" if words[most:] else "")


def natural_key(text: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sorts `run2` before `run10`."""
    parts = re.split(r"([0-9]+)", text.casefold())
    digits = [part.lstrip("0") for part in parts]
    return [(len(digits[i]), digits[i]) if i % 2 else part for i, part in enumerate(parts)], text


def join_columns(parts: pd.DataFrame, separator: str) -> pd.Series:
    """One label per row from several columns, refusing two combinations that read alike."""
    if len(parts.columns) == 1:
        return parts.iloc[:, 0]
    combination = parts.groupby(list(parts.columns), sort=False).ngroup().to_numpy()
    distinct = parts.drop_duplicates()
    labels = pd.Index([separator.join(row) for row in distinct.to_numpy()], dtype=object)
    if labels.has_duplicates:
        label = labels[labels.duplicated()][0]
        raise FlexfitError(
            f"Columns {listing(parts.columns)} give the label {label!r} for different values: "
            f"{distinct[labels == label].to_numpy().tolist()}. Take {separator!r} out of them."
        )
    return pd.Series(labels[combination], index=parts.index, dtype=object)


def whole_id(text: str) -> str:
    """An ID without the `.0` that pandas, MATLAB and SPSS give a whole number."""
    return re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", text)


def join_ids(parts: pd.DataFrame) -> pd.Series:
    """One ID per row. Spellings that differ within a column, as `007` and `7`, stay apart."""
    columns = {}
    for name, part in parts.items():
        texts = set(part.unique())
        clash = len(set(map(whole_id, texts))) < len(texts)
        columns[name] = part if clash else per_value(part, whole_id)
    return join_columns(pd.DataFrame(columns), "_")


def respell(cells: pd.Series, levels: Iterable[str], locate: Locate) -> pd.Series:
    """Labels spelled as in the config's `levels`, refusing other labels spelled in two ways.

    Spellings of one whole number, such as runs `1` and `01`, are one label.
    """
    listed = list(levels)
    spelling = {code_key(level): level for level in listed}
    labels = per_value(cells, lambda v: v if v in listed else spelling.get(code_key(v), v))
    seen: dict[str | float, str] = {}
    merged = {}
    for row, label in labels.drop_duplicates().items():
        other = seen.setdefault(code_key(label.rstrip(".,;")), label)
        # Sessions 1.1 and 1.10 are equal as numbers, yet distinct.
        if other == label or {label, other} <= set(listed) or _DOTTED.fullmatch(f"{label} {other}"):
            continue
        if not (whole_id(label).isdecimal() and whole_id(other).isdecimal()):
            raise FlexfitError(
                f"{locate(row)}, column {cells.name!r} holds {label!r}, but other rows hold "
                f"{other!r}. Spell them alike, or make them clearly different."
            )
        merged[label] = merged[other] = str(int(whole_id(label)))
    return per_value(labels, lambda label: merged.get(label, label)) if merged else labels
