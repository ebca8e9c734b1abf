"""The chance that a planned study finds a group difference, and that it finds a false one."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study


class PowerAnalysis(Section):
    asked_by = ("power",)
    settings = ("power",)
    target = "power"

    power: pd.DataFrame
    power_fits: pd.DataFrame

    @staticmethod
    def check(study: Study) -> list[str]:
        from flexfit.analyses.power.tables import planned_populations

        config = study.config.power
        assert config
        if config.model in study.models:
            planned_populations(study.models[config.model], config, effect=True)
        return unknown("power.model", [config.model], study.models)
