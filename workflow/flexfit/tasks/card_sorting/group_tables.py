"""The layout of the tables that have a row per group."""

import numpy as np
import pandas as pd

from flexfit.config.data import Groups
from flexfit.data import participants
from flexfit.data.levels import ordered
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.indices import Indices


def factor_levels(table: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """The `by` columns of a table of groups or people, indexed by group."""
    return table[stored_names(groups)].set_axis(groups.by, axis=1).set_axis(table.group)


def stored_names(groups: Groups) -> list[str]:
    """The `by` columns' names in our tables, where `group` is the whole label."""
    own = participants.OWN_GROUP if len(groups.by) > 1 else "group"
    return [own if name == "group" else name for name in groups.by]


def in_order(sizes: pd.DataFrame, observed: pd.DataFrame, groups: Groups) -> Indices:
    """Both tables, with each column's levels in the config's order, and then in the files'."""
    codes = [
        ordered(levels, [*groups.first_levels(str(name)), *levels]).cat.codes
        for name, levels in factor_levels(sizes, groups).items()
    ]
    sizes = sizes.iloc[np.lexsort(codes[::-1])] if codes else sizes
    order = pd.merge(sizes[["group"]], pd.DataFrame({"measure": list(INDICES)}), how="cross")
    return Indices(groups=sizes.reset_index(drop=True), group_indices=order.merge(observed))
