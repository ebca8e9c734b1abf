"""What the fitted models expect, one step ahead and playing freely."""

import pandas as pd

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Section
from flexfit.tables import Tables

ONE_STEP, FREE = "one step ahead", "free simulation"


class Checks(Tables):
    """What each fit gives by itself."""

    predictive_accuracy: pd.DataFrame
    predicted_behaviour: pd.DataFrame
    predicted_curves: pd.DataFrame


class Predictions(Section, Checks):
    settings = ("task",)
    uses = ("assessments",)
    needs = (Behaviour, ModelComparison)

    predictive_tests: pd.DataFrame
    participants_at_chance: pd.DataFrame
    simulated_differences: pd.DataFrame
