"""The models' parameters, and how they differ between groups and conditions."""

import pandas as pd

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Section
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE, Tables


class Estimates(Tables):
    """What each fit gives by itself."""

    group_parameters: pd.DataFrame
    participant_parameters: pd.DataFrame
    parameter_flags: pd.DataFrame
    reliability: pd.DataFrame = NO_TABLE
    guesses: pd.DataFrame = NO_TABLE


class States(Tables):
    """Summaries of each fit's internal states."""

    regressor_curves: pd.DataFrame
    participant_learning_rates: pd.DataFrame = NO_TABLE
    learning_rates: pd.DataFrame = NO_TABLE


class Effects(Tables):
    """What each variation has too."""

    contrasts: pd.DataFrame
    covariate_slopes: pd.DataFrame = NO_TABLE
    covariate_gaps: pd.DataFrame = NO_TABLE


class Parameters(Section, Estimates, States, Effects):
    settings = ("task",)
    uses = ("fits", "assessments")
    needs = (ModelComparison,)

    unadjusted_contrasts: pd.DataFrame
    task_differences: pd.DataFrame

    def people(self, models: dict[str, Model]) -> pd.DataFrame:
        """Participants' estimates, with their mean learning rates as one more parameter."""
        if (rates := self.participant_learning_rates).empty:
            return self.participant_parameters
        # Where the rate is a parameter, its mean over trials would be the same variable twice.
        varying = [
            name
            for name, model in models.items()
            if model.regressors.at_feedback.get("learning_rate") not in model.parameters
        ]
        rates = rates[rates["model"].isin(varying)].assign(parameter="mean_learning_rate")
        return pd.concat([self.participant_parameters, rates], ignore_index=True)


def named(model: Model, parameter: str) -> str:
    quantity = model.quantities[parameter]
    return f"{quantity.meaning} ({quantity.symbol})"
