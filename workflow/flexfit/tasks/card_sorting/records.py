"""Rows from the user's files, each of which remembers where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from flexfit.data import cells
from flexfit.data.files import find_files
from flexfit.data.problems import Problems
from flexfit.data.tables import read_table
from flexfit.errors import FlexfitError


@dataclass(frozen=True)
class Records:
    """Text cells indexed by their place, such as "trials.csv, row 7"."""

    rows: pd.DataFrame

    def numbers(self, column: str, least: float, most: float, whole: bool = True) -> pd.Series:
        """A column as numbers within the bounds, NaN where missing."""
        values = cells.to_numbers(self.rows[column], str)
        valid = values.between(least, most) & ((values % 1 == 0) | (not whole))
        kind = "whole number" if whole else "number"
        self.refuse(column, values.notna() & ~valid, f"expected a {kind} from {least} to {most}.")
        return values

    def refuse(self, column: str, faulty: pd.Series, fault: str) -> None:
        Problems(cells.complain(self.rows.loc[faulty, column], str, fault)).raise_any()


def read_records(pattern: str, wanted: Sequence[str], optional: Sequence[str] = ()) -> Records:
    """The rows of every file that the pattern names, with its {fields} as columns."""
    problems, tables = Problems(), []
    for path, fields in find_files(pattern).items():
        with problems.gathering():
            needed = [name for name in wanted if name not in fields]
            table = read_table(path, needed, optional=optional).assign(**fields)
            if table.empty:
                raise FlexfitError(f"{path} has no rows below its header.")
            tables.append(table.set_axis([f"{path}, row {row}" for row in table.index]))
    problems.raise_any()
    return Records(pd.concat(tables).fillna(""))
