"""Which models were fitted to whom, with their priors. It has text and no job."""

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study


class FittedModels(Section):
    @staticmethod
    def applies(study: Study) -> bool:
        return bool(study.models)
