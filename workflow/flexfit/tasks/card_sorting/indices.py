"""The indices of a card-sorting study, as loading gives them."""

import pandas as pd

from flexfit.tables import NO_TABLE, Tables


class Indices(Tables):
    groups: pd.DataFrame
    group_indices: pd.DataFrame
    indices: pd.DataFrame = NO_TABLE  # each participant's, unless only summaries were given
    exclusions: pd.DataFrame = NO_TABLE
