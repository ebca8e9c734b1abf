"""What participants did, with no model."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE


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
