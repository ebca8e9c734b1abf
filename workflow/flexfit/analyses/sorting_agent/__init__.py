"""The card-sorting agent's networks and working memory at work."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.analyses.study import Study


class SortingAgent(Section):
    settings = ("card_sorting", "seed")
    uses = ("networks",)
    needs = (SortingReplication,)

    memory_traces: pd.DataFrame

    @staticmethod
    def applies(study: Study) -> bool:
        return bool(study.sorting)
