"""Which model predicts left-out participants best."""

from collections.abc import Iterable

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE, Tables


class Headlines(Tables):
    """The models under which effects are claimed."""

    model_ranking: pd.DataFrame  # over all contrasted groups together
    stratum_ranking: pd.DataFrame  # over each stratum's
    headline_models: pd.DataFrame  # each `group` with its `stratum` and that stratum's `model`

    @property
    def headline(self) -> str:
        """The best model over all strata."""
        return self.model_ranking.query("best")["model"].iloc[0]

    def headline_of(self, groups: Iterable[str]) -> str:
        """The model that these groups' strata share, or else the best over all strata."""
        models = self.headline_models.set_index("group")["model"][list(groups)]
        return models.iloc[0] if models.nunique() == 1 else self.headline


class ModelComparison(Section, Headlines):
    settings = ("seed", "model_selection")
    uses = ("scores",)

    participant_scores: pd.DataFrame
    model_weights: pd.DataFrame
    model_frequencies: pd.DataFrame = NO_TABLE
    model_probabilities: pd.DataFrame = NO_TABLE

    @property
    def best(self) -> pd.DataFrame:
        """Each `group` with its best-scoring `model`."""
        return self.model_weights.query("best")[["group", "model"]]
