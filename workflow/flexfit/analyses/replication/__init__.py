"""The papers' tests on participants' estimates, which are invalid as inference."""

from collections.abc import Iterator

import pandas as pd

from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Section
from flexfit.analyses.settings import unknown
from flexfit.analyses.study import Study
from flexfit.tables import NO_TABLE


class Replication(Section):
    asked_by = ("data", "replication_tests")
    settings = ("replication_tests",)
    needs = (Parameters,)

    replication_tests: pd.DataFrame = NO_TABLE
    replication_feedback_tests: pd.DataFrame = NO_TABLE
    replication_feedback_comparisons: pd.DataFrame = NO_TABLE
    replication_notes: pd.DataFrame = NO_TABLE

    @staticmethod
    def check(study: Study) -> Iterator[str]:
        config = study.config.replication_tests
        assert config
        yield from unknown("replication_tests.models", config.models, study.models)
        if len(study.main.sizes) < 2:
            yield "replication_tests: these compare groups, so set groups.by."
