"""The chance that a planned study finds a group difference, and that it finds a false one."""

import numpy as np
import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study
from flexfit.inference.hierarchy import check_designs


class PowerAnalysis(Section):
    asked_by = ("power",)
    settings = ("power",)
    target = "power"

    power: pd.DataFrame
    power_fits: pd.DataFrame

    @staticmethod
    def check(study: Study) -> list[str]:
        from flexfit.analyses.power.tables import planned_populations
        from flexfit.inference.cohorts import draw_effects, planned_group

        settings, task, rng = study.config.power, study.config.task, np.random.default_rng(0)
        assert settings and task
        if model := study.models.get(settings.model):
            if not (study.config.data or settings.conditions):
                check_designs(model, [])
            for plan in planned_populations(model, settings, effect=True):
                draw_effects(
                    planned_group(model, [""], plan, task, rng), plan.population, plan, rng
                )
        return unknown("power.model", [settings.model], study.models)
