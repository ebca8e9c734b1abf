"""Table 1: the sample by group, and tests of whether the groups differ."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.section import Section
from flexfit.analyses.settings import bad_columns
from flexfit.analyses.study import Study


class SampleDescription(Section):
    asked_by = ("data", "sample")
    settings = ("sample",)

    sample_summary: pd.DataFrame  # every number; the other two are safe to share
    sample_table: pd.DataFrame
    sample_tests: pd.DataFrame

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        cohort, config = study.main.cohort, study.config.sample
        assert config
        yield from bad_columns("sample.numeric", config.numeric, cohort.numbers)
        yield from bad_columns("sample.categorical", config.categorical, cohort.labels)
