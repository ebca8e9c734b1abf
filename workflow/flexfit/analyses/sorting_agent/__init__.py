"""The card-sorting agent's networks and working memory at work."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.sorting_replication import SortingReplication


class SortingAgent(Section):
    asked_by = ("card_sorting",)
    settings = ("card_sorting", "seed")
    uses = ("networks",)
    needs = (SortingReplication,)

    memory_traces: pd.DataFrame
