"""The order of a column's levels, and how few people one may describe."""

from collections.abc import Iterable

import pandas as pd

from flexfit.data.cells import natural_key

# A summary of fewer people than this would give one person's value away.
FEWEST_PEOPLE = 3


def ordered(labels: pd.Series, first: Iterable[str] = ()) -> pd.Series:
    """`labels` as a categorical whose levels start with `first`; the rest are sorted."""
    levels = dict.fromkeys([*first, *sorted(labels.dropna().unique(), key=natural_key)])
    return labels.astype(pd.CategoricalDtype(list(levels))).cat.remove_unused_categories()
