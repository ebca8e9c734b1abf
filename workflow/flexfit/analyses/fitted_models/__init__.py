"""Which models were fitted to whom, with their equations and priors. It has text and no job."""

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.models.cards import Model
from flexfit.models.typeset import typeset


class FittedModels(Section):
    @staticmethod
    def equations(model: Model) -> dict[str, list[tuple[str, str]]]:
        return typeset(model)

    @classmethod
    def applies(cls, study: Study) -> bool:
        return bool(study.models)
