"""A study: its config, models and cohort together."""

from dataclasses import dataclass, field

import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.config.study import MAIN, Config
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE, Tables
from flexfit.tasks.card_sorting.loading import Indices


@dataclass(frozen=True)
class Study:
    config: Config
    summary: str  # what was understood
    models: dict[str, Model] = field(default_factory=dict)
    analyses: dict[str, Analysis] = field(default_factory=dict)  # none for a planned study
    sorting: Indices | None = None
    supplements: dict[str, pd.DataFrame] = field(default_factory=dict)  # what `Section.read` gave

    @property
    def main(self) -> Analysis:
        return self.analyses[MAIN]

    @property
    def labels(self) -> dict[str, str]:
        return {name: model.label for name, model in self.models.items()}

    def checked(self) -> Tables:
        """The tables of the `check` target."""
        if self.analyses:
            return self.main.checked()
        return self.sorting.model_copy(update={"indices": NO_TABLE}) if self.sorting else Tables()
