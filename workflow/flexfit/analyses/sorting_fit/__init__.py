"""The inner-speech model, fitted to each group's card-sorting indices."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.tasks.card_sorting.indices import Indices


class SortingFit(Section, Indices):
    asked_by = ("card_sorting",)
    settings = ("card_sorting", "groups", "seed")
    uses = ("sessions",)
    needs = (SortingReplication,)

    diagnostics: pd.DataFrame
    group_parameters: pd.DataFrame
    posterior_draws: pd.DataFrame
    predicted_indices: pd.DataFrame
    contrasts: pd.DataFrame
    silencing: pd.DataFrame
