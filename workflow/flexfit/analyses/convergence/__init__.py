"""Whether each fit, and its score, can be trusted."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE


class Convergence(Section):
    settings = ("variations",)
    uses = ("fits", "scores")

    diagnostics: pd.DataFrame
    variation_diagnostics: pd.DataFrame = NO_TABLE
