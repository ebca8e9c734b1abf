"""What the priors expect before any data, and how much each contrast leans on them."""

import pandas as pd

from flexfit.analyses.section import Section


class PriorChecks(Section):
    settings = ("task", "seed")
    uses = ("fits",)
    target = "prior_checks"

    prior_predictive: pd.DataFrame
    prior_sensitivity: pd.DataFrame
