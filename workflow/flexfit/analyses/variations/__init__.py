"""The main analysis beside its variations, each table under a `variation` column."""

import pandas as pd

from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.section import Section
from flexfit.tables import NO_TABLE


class Variations(Section):
    asked_by = ("data", "variations")
    settings = ("variations", "mixed_models", "seed")
    uses = ("fits", "scores")
    needs = (MixedModelFits,)

    variation_groups: pd.DataFrame
    variation_exclusions: pd.DataFrame = NO_TABLE
    variation_model_weights: pd.DataFrame
    variation_model_ranking: pd.DataFrame
    variation_contrasts: pd.DataFrame = NO_TABLE
    variation_covariate_slopes: pd.DataFrame = NO_TABLE
    variation_covariate_gaps: pd.DataFrame = NO_TABLE
    variation_mixed_model_tests: pd.DataFrame = NO_TABLE
