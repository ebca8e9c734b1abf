"""Whether this design can recover the parameters that made the data, and tell models apart."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study


class Recoveries(Section):
    target = "recovery"

    recovery_parameters: pd.DataFrame
    recovery_trade_offs: pd.DataFrame
    recovery_models: pd.DataFrame
    recovery_fits: pd.DataFrame
    recovery_estimates: pd.DataFrame

    @staticmethod
    def check(study: Study) -> list[str]:
        return unknown("recovery.groups", study.config.recovery.groups, study.main.sizes.to_dict())
