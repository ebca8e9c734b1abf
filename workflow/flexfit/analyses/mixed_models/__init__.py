"""A linear mixed model for each measure of behaviour."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.mixed_models.inputs import read_inputs
from flexfit.analyses.section import Section
from flexfit.analyses.settings import bad_columns, bad_measures
from flexfit.analyses.study import Study
from flexfit.data.cells import find_column
from flexfit.tables import NO_TABLE
from flexfit.tasks import MEASURES


class MixedModelFits(Section):
    asked_by = ("data", "mixed_models")
    settings = ("mixed_models",)

    mixed_model_tests: pd.DataFrame = NO_TABLE
    mixed_model_means: pd.DataFrame = NO_TABLE
    mixed_model_comparisons: pd.DataFrame = NO_TABLE
    mixed_model_fits: pd.DataFrame = NO_TABLE
    mixed_model_notes: pd.DataFrame = NO_TABLE
    mixed_model_omissions: pd.DataFrame = NO_TABLE
    order_effects: pd.DataFrame = NO_TABLE

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        cohort, config = study.main.cohort, study.config.mixed_models
        assert config
        yield from bad_measures("mixed_models.measures", config.measures, study.main)
        for key, names, read in [
            ("mixed_models.site", [config.site] if config.site else [], cohort.labels),
            ("mixed_models.confounds", config.confounds, cohort.numbers),
            ("mixed_models.categorical_confounds", config.categorical_confounds, cohort.labels),
        ]:
            yield from bad_columns(key, names, read)
            for name in names:
                if find_column(cohort.by, name):
                    yield f"{key}: {name!r} is in groups.by, so the models have it. Remove it."
        for source in config.measure_files:
            for name in sorted(MEASURES.keys() & source.measures):
                yield (
                    f"mixed_models.measure_files: {name!r} is also one of flexfit's measures. "
                    f"Rename the column in {source.file}."
                )

    read = staticmethod(read_inputs)
