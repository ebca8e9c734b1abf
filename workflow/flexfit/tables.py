"""Sets of tidy tables, as one stage hands them to the next."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Self

import pandas as pd
from pydantic import BaseModel

NO_TABLE = pd.DataFrame()  # has no columns, so it is not written


class Tables(BaseModel, arbitrary_types_allowed=True, extra="forbid"):
    """A subclass has a field for each table, named as its CSV file is."""

    def present(self) -> dict[str, pd.DataFrame]:
        return {name: table for name, table in self if len(table.columns)}

    def map(self, change: Callable[[pd.DataFrame], pd.DataFrame]) -> Self:
        return self.model_copy(update={n: change(table) for n, table in self.present().items()})

    def without(self, column: str) -> Self:
        return self.map(lambda table: table.drop(columns=column, errors="ignore"))

    @classmethod
    def stack(cls, parts: Iterable[Self]) -> Self:
        """Each table with the rows of all the parts."""
        found = defaultdict(list)
        for part in parts:
            for name, table in part.present().items():
                found[name].append(table)
        return cls(**{name: pd.concat(each, ignore_index=True) for name, each in found.items()})


def labelled_first(table: pd.DataFrame, **labels: object) -> pd.DataFrame:
    """The table with these columns in front."""
    return table.assign(**labels)[[*labels, *table.columns]]
