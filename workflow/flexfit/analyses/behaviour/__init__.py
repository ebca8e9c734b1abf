"""What participants did, with no model."""

import pandas as pd

from flexfit.analyses.factors import chosen_measures
from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE
from flexfit.tasks import MEASURES


class Behaviour(Section):
    behaviour: pd.DataFrame
    phase_accuracy: pd.DataFrame
    groups: pd.DataFrame
    observed_curves: pd.DataFrame
    chance_tests: pd.DataFrame
    behaviour_contrasts: pd.DataFrame = NO_TABLE

    @property
    def has_accuracy(self) -> bool:
        return "accuracy" in self.behaviour

    @property
    def is_aligned(self) -> bool:
        """Whether the curves run from each reversal, and not only from the first trial."""
        return "reversal" in set(self.observed_curves["axis"])

    @property
    def first_is_correct(self) -> bool:
        """Whether everyone's first choice was, as where that choice defines the correct option."""
        first = self.observed_curves.query("axis == 'trial' and step == 1")["observed"]
        return self.has_accuracy and len(first) > 0 and bool(first.eq(1).all())

    @property
    def measures(self) -> dict[str, str]:
        """The titles of those with values, but for the error rate, which mirrors accuracy."""
        return {name: MEASURES[name] for name in chosen_measures(self.behaviour, [])}

    def summary(self) -> pd.DataFrame:
        """Each group's `mean`, `std` and `count` of each measure, by its title."""
        keys = list(self.behaviour.columns.intersection(["group", "condition"]))
        long = self.behaviour.rename(columns=self.measures).melt(
            keys, list(self.measures.values()), "measure"
        )
        cells = long.dropna().groupby([*keys, "measure"], sort=False, as_index=False)["value"]
        return self.groups[["group"]].merge(cells.agg(["mean", "std", "count"]))
