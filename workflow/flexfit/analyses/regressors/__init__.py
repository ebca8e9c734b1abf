"""The models' internal states on each trial, for imaging analyses."""

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study


class RegressorFiles(Section):
    uses = ("regressors",)

    @staticmethod
    def applies(study: Study) -> bool:
        return bool(study.analyses) and study.config.regressors
