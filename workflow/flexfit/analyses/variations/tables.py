"""Repeats the weights, contrasts and mixed models in each variation."""

import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.mixed_models.tables import fit_mixed_models
from flexfit.analyses.model_comparison.tables import headlines, model_weights, stack_scores
from flexfit.analyses.parameters.tables import effects
from flexfit.analyses.section import Run
from flexfit.analyses.variations import Variations
from flexfit.data.covariates import is_categorical
from flexfit.tables import NO_TABLE, labelled_first
from flexfit.tasks import MEASURES


def compute(run: Run) -> Variations:
    return Variations.stack(_variation(run, name) for name in run.study.analyses)


def _variation(run: Run, name: str) -> Variations:
    analysis, scores = run.study.analyses[name], stack_scores(run.scores(name))
    headlined = headlines(scores, analysis)
    found = effects(analysis, run.fits(name), headlined.headline_of)
    tables = Variations(
        variation_groups=analysis.sizes.reset_index(name="n"),
        variation_exclusions=analysis.cohort.exclusions,
        variation_model_weights=model_weights(scores, run.study.config.seed),
        variation_model_ranking=headlined.model_ranking,
        variation_contrasts=found.contrasts,
        variation_covariate_slopes=found.covariate_slopes,
        variation_covariate_gaps=found.covariate_gaps,
        variation_mixed_model_tests=_mixed_model_tests(run, analysis),
    )
    return tables.map(analysis.tidy).map(lambda table: labelled_first(table, variation=name))


def _mixed_model_tests(run: Run, analysis: Analysis) -> pd.DataFrame:
    """A covariate that a variation adds to the fits is added to these models as well."""
    main, config = run.study.main, run.study.config.mixed_models
    if not config:
        return NO_TABLE
    known = [*config.confounds, *config.categorical_confounds, config.site]
    known += [covariate.column for covariate in main.adjusted_for]
    added = [covariate for covariate in analysis.adjusted_for if covariate.column not in known]
    same_people = analysis.cohort.participants["group"].equals(main.cohort.participants["group"])
    if same_people and analysis.groups == main.groups and not added:
        tests = run.section(MixedModelFits).mixed_model_tests
        return tests[tests["measure"].isin(MEASURES)] if len(tests) else tests
    categories = [c.column for c in added if is_categorical(analysis.cohort, c)]
    changes = {
        "confounds": [*config.confounds, *(c.column for c in added if c.column not in categories)],
        "categorical_confounds": [*config.categorical_confounds, *categories],
        "measure_files": [],
    }
    return fit_mixed_models(analysis, config.model_copy(update=changes), {}).mixed_model_tests
