"""How the page writes a table's headings and numbers."""

import numpy as np
import pandas as pd

from flexfit.models.cards import Model
from flexfit.report.chapter import decimals, number, rounded

CAPITALS = {word.lower(): word for word in ("HDI", "SD", "SE", "ESS", "BMA", "CPU", "CI")}


def heading(column: object) -> str:
    words = ((CAPITALS | {"rhat": "R-hat"}).get(word, word) for word in str(column).split("_"))
    return " ".join(words).replace("/", "/\N{ZERO WIDTH SPACE}")  # lets a group's name wrap


def cell(column: str, value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return "" if value is None else str(value)
    if np.isnan(value):
        return ""
    if column == "p_positive" and value > 0.999:
        return ">0.999"
    if column == "p" or column.startswith("p_"):
        return "<0.001" if value < 0.001 else number(value, 3)
    if column.startswith("elpd"):
        return number(value, 1)
    if "rhat" in column or abs(value) < 0.1:
        return number(value, 3)
    return number(value, max(0, 2 - int(np.floor(np.log10(min(abs(value), 1e3))))))


def bracketed(rows: pd.DataFrame, interval: str = "hdi", mean: str = "mean") -> list[str]:
    """Each row's estimate as a paper prints it. One from an unconverged fit gets a dagger."""
    values = rows[[mean, f"{interval}_low", f"{interval}_high"]].to_numpy()
    sound = np.broadcast_to(rows.get("converged", True), len(rows))
    return [
        "{} [{}, {}]".format(*rounded(*each)) + ("" if converged else " †")
        for each, converged in zip(values, sound, strict=True)
    ]


def mean_and_sd(rows: pd.DataFrame) -> list[str]:
    pairs = rows[["mean", "std"]].to_numpy()
    return [f"{number(mean, decimals(sd))} ({number(sd, decimals(sd))})" for mean, sd in pairs]


def called(rows: pd.DataFrame, model: Model) -> pd.DataFrame:
    """With each parameter's meaning and symbol in place of its name."""
    names = {name: f"{each.meaning} ({each.symbol})" for name, each in model.quantities.items()}
    return rows.assign(parameter=rows["parameter"].map(names))


def by_group(rows: pd.DataFrame, key: str, cells: list[str]) -> pd.DataFrame:
    """The rows' cells, with a line for each `key` and condition, and a column for each group."""
    lines = list(rows.filter([key, "condition"]))
    wide = rows.assign(cell=cells).pivot_table("cell", lines, "group", "first", sort=False)
    return wide.reset_index(allow_duplicates=True)
