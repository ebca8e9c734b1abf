"""The models' parameters, and how they differ between groups and conditions."""

import pandas as pd

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.data.problems import Problems
from flexfit.inference.hierarchy import check_designs
from flexfit.models.cards import Model
from flexfit.tables import NO_TABLE, Tables


class Estimates(Tables):
    """What each fit gives by itself."""

    group_parameters: pd.DataFrame
    participant_parameters: pd.DataFrame
    parameter_flags: pd.DataFrame
    reliability: pd.DataFrame = NO_TABLE
    parameter_levels: pd.DataFrame = NO_TABLE  # where conditions share a parameter
    guesses: pd.DataFrame = NO_TABLE

    def by_condition(self) -> pd.DataFrame:
        """Participants' estimates, with a shared parameter repeated in each of its conditions."""
        people, levels = self.participant_parameters, self.parameter_levels
        if levels.empty:
            return people
        merged = people.rename(columns={"condition": "level"}).merge(levels, how="left")
        return merged.fillna({"condition": merged["level"]})[people.columns]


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

    @staticmethod
    def check(study: Study) -> list[str]:
        problems = Problems()
        for analysis in study.analyses.values():
            for model in analysis.models.values():
                with problems.gathering():
                    check_designs(model, list(analysis.cohort.conditions.columns))
        return problems

    def people(self, models: dict[str, Model]) -> pd.DataFrame:
        """Participants' estimates in each condition, with mean learning rates as one more."""
        people = self.by_condition()
        if (rates := self.participant_learning_rates).empty:
            return people
        # Where the rate is a parameter, its mean over trials would be the same variable twice.
        varying = [
            name
            for name, model in models.items()
            if model.regressors.at_feedback.get("learning_rate") not in model.parameters
        ]
        rates = rates[rates["model"].isin(varying)].assign(parameter="mean_learning_rate")
        return pd.concat([people, rates], ignore_index=True)


def named(model: Model, parameter: str) -> str:
    quantity = model.quantities[parameter]
    return f"{quantity.meaning} ({quantity.symbol})"
