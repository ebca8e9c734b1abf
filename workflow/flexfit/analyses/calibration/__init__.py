"""Whether the computation gives the right posterior."""

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study

DRAWS = 99  # well below the 400 effective draws of a converged fit, so nearly independent


class CalibrationTests(Section):
    target = "calibrate"

    calibration_tests: pd.DataFrame
    calibration_ranks: pd.DataFrame
    calibration_fits: pd.DataFrame

    @staticmethod
    def check(study: Study) -> list[str]:
        models, sources = study.models, study.config.calibration.generate_from
        designs = {name: [(n, p.by) for n, p in m.free.items()] for name, m in models.items()}
        return unknown("calibration.generate_from", [*sources, *sources.values()], models) or [
            f"calibration.generate_from: {fitted} and {source} have different free parameters."
            for fitted, source in sources.items()
            if models and designs[fitted] != designs[source]
        ]
