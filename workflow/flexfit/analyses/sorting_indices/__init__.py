"""People's card-sorting indices, with no model."""

from flexfit.analyses.section import Section
from flexfit.analyses.study import Study
from flexfit.tasks.card_sorting.loading import Indices


class SortingIndices(Section, Indices):
    asked_by = ("card_sorting",)

    @staticmethod
    def check(study: Study) -> list[str]:
        return [
            f"models: {name!r} never looks at the cards. Use `attention` or `inner_speech`."
            for name, model in study.models.items()
            if not model.needs
        ]
