"""Each model's contrasts in each variation."""

from flexfit.analyses.parameters.figures import contrast_forest
from flexfit.analyses.section import Figures, Run
from flexfit.analyses.variations import Variations
from flexfit.files import slugs


def draw(section: Variations, run: Run) -> Figures:
    for name, slug in slugs(run.study.models).items():
        table = section.of_model(name).variation_contrasts
        if len(table) and table["variation"].nunique() > 1:
            simple, model = table[table["kind"] != "strata"], run.study.models[name]
            yield f"variations_{slug}", contrast_forest(simple, model, "variation")
