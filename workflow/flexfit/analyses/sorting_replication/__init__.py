"""The card-sorting paper's own analyses, for replication only, and its whole agent at work."""

import pandas as pd

from flexfit.analyses.section import Section


class SortingReplication(Section):
    asked_by = ("fits_indices",)
    settings = ("card_sorting", "groups", "seed")
    uses = ("sessions",)

    best_fits: pd.DataFrame
    model_vs_data: pd.DataFrame
    silencing_tests: pd.DataFrame
    anova: pd.DataFrame
    post_hoc: pd.DataFrame
    memory_traces: pd.DataFrame
