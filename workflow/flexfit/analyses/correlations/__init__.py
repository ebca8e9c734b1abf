"""Correlations between scales, behaviour and parameters."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Section
from flexfit.analyses.settings import bad_columns, bad_measures, unknown
from flexfit.analyses.study import Study


class RankCorrelations(Section):
    asked_by = ("data", "correlations")
    settings = ("correlations",)
    needs = (ModelComparison, Parameters)

    scale_correlations: pd.DataFrame
    correlation_points: pd.DataFrame
    parameter_correlations: pd.DataFrame

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        cohort, config = study.main.cohort, study.config.correlations
        assert config
        yield from bad_columns("correlations.scales", config.scales, cohort.numbers)
        yield from bad_columns("correlations.control_for", config.control_for, cohort.numbers)
        yield from unknown("correlations.groups", config.groups, list(cohort.groups.index))
        yield from bad_measures("correlations.measures", config.measures, study.main)
        if known := [name for model in study.models.values() for name in model.personal]:
            known.append("mean_learning_rate")
        yield from unknown("correlations.parameters", config.parameters, known)
