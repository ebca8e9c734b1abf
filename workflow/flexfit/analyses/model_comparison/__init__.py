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

    @property
    def headlined(self) -> list[str]:
        """Each stratum's model, and the one that compares strata with different models."""
        return list(dict.fromkeys([*self.headline_models["model"], self.headline]))

    def of_headlines(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each group's rows under its stratum's model."""
        return table.merge(self.headline_models[["group", "model"]])

    def tied_in(self, groups: Iterable[str]) -> list[str]:
        """The models that are not clearly worse than the best in these groups' strata."""
        strata = set(self.headline_models.set_index("group")["stratum"][list(groups)])
        ranking = self.stratum_ranking.query("stratum in @strata")
        return list((ranking if len(strata) == 1 else self.model_ranking).query("tied")["model"])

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
