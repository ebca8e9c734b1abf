"""Which model predicts left-out participants best."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE


class ModelComparison(Section):
    settings = ("seed", "model_selection")
    uses = ("scores",)

    participant_scores: pd.DataFrame
    model_weights: pd.DataFrame
    model_ranking: pd.DataFrame  # over all contrasted groups together
    model_frequencies: pd.DataFrame = NO_TABLE
    model_probabilities: pd.DataFrame = NO_TABLE

    @property
    def best(self) -> pd.DataFrame:
        """Each `group` with its best-scoring `model`."""
        return self.model_weights.query("best")[["group", "model"]]

    @property
    def headline(self) -> str:
        """The model under which differences are claimed."""
        return self.model_ranking.query("best")["model"].iloc[0]
