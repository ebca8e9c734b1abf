"""The parameters that would do the task best, beside each group's own."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.models.cards import Model


class Optima(Section):
    settings = ("task", "seed")
    uses = ("fits",)

    optimal_parameters: pd.DataFrame
    optimal_surface: pd.DataFrame

    @classmethod
    def applies(cls, study: Study) -> bool:
        return bool(study.analyses and study.config.optimal_parameters and searchable(study))

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        if not study.config.task and study.main.cohort.trials["correct_option"].isna().all():
            yield "optimal_parameters needs the correct option, or a `task` section."


def searchable(study: Study) -> list[Model]:
    return [model for model in study.models.values() if set(model.optimise) & set(model.free)]
