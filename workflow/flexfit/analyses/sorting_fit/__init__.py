"""The inner-speech model, fitted to each group's card-sorting indices."""

from collections.abc import Iterator
from typing import Self

import pandas as pd

from flexfit.analyses.convergence import Convergence
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Section
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.analyses.study import Study
from flexfit.config.study import INNER_SPEECH


class SortingFit(Section):
    asked_by = ("fits_indices",)
    settings = ("card_sorting", "groups", "seed")
    uses = ("sessions",)
    needs = (SortingReplication, Convergence, Parameters)

    # These three hold the rows of any trial-level models too, as they share their files.
    diagnostics: pd.DataFrame
    group_parameters: pd.DataFrame
    contrasts: pd.DataFrame
    posterior_draws: pd.DataFrame
    predicted_indices: pd.DataFrame
    silencing: pd.DataFrame

    @property
    def own(self) -> Self:
        """Without other models' rows and columns."""
        rows = self.of_model(INNER_SPEECH)
        return rows.map(lambda table: table.dropna(axis=1, how="all").infer_objects())

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        if tables := study.sorting:
            for group in tables.groups["group"]:
                if group not in set(tables.group_indices["group"]):
                    yield (
                        f"Group {group!r} has no index measured in three people or more. Merge it "
                        "with another group, or exclude it."
                    )
