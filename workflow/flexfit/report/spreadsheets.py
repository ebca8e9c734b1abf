"""Result tables as CSV that a spreadsheet opens without running anything."""

from pathlib import Path

import pandas as pd

from flexfit.files import written_whole
from flexfit.tables import Tables

# Text that a spreadsheet would take for a formula gets an apostrophe, as does text that has one.
_FORMULA = r"^(?=[=+\-@\t\r'])(?![+-]?\d+(?:\.\d+)?$)"
_LABELS = (
    "participant",
    "group",
    "model",
    "condition",
    "other_condition",
    "run",
    "contrast",
    "variation",
)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    guarded = table.set_axis(
        table.columns.astype(str).str.replace(_FORMULA, "'", regex=True), axis=1
    )
    for name in guarded.select_dtypes(exclude=["number", "bool"]):
        labels = pd.Series(guarded[name].dropna().unique(), dtype=object)
        risky = labels[labels.astype(str).str.contains(_FORMULA)]
        guarded[name] = guarded[name].replace({label: f"'{label}" for label in risky})
    return guarded


def as_csv(table: pd.DataFrame) -> bytes:
    return as_text(table).to_csv(index=False, float_format="%.8g").encode()


def write_table(table: pd.DataFrame, path: Path) -> Path:
    with written_whole(path) as partial:
        partial.write_bytes(as_csv(table))
    return path


def read_result(path: Path) -> pd.DataFrame:
    """A table that `write_table` wrote, with its labels as they were."""
    table = pd.read_csv(
        path, dtype=dict.fromkeys(_LABELS, str), keep_default_na=False, na_values=[""]
    )
    for name in table.select_dtypes("str"):
        table[name] = table[name].str.removeprefix("'")
    return table


def write_tables(tables: Tables, results: Path) -> None:
    for name, table in tables.present().items():
        write_table(table, results / "tables" / f"{name}.csv")
