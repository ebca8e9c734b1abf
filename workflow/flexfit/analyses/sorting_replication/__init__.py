"""The card-sorting paper's own analyses, for replication only."""

import pandas as pd

from flexfit.analyses.section import Section


class SortingReplication(Section):
    asked_by = ("card_sorting",)
    settings = ("card_sorting", "groups", "seed")
    uses = ("sessions",)

    best_fits: pd.DataFrame
    model_vs_data: pd.DataFrame
    silencing_tests: pd.DataFrame
    anova: pd.DataFrame
    post_hoc: pd.DataFrame
