from dataclasses import replace
from unittest.mock import Mock

import pandas as pd
import pytest
from runs import Run

from flexfit.analyses.mixed_models import MixedModelFits
from flexfit.analyses.variations import tables
from flexfit.config.models import Covariate
from flexfit.config.statistics import MixedModels
from flexfit.tables import NO_TABLE
from flexfit.tasks.bandits.measures import Measured


def test_mixed_models_are_fitted_again_only_for_other_people_or_confounds(study, monkeypatch):
    run = Run(study.whole(mixed_models=MixedModels(measures="win_stay")))
    main, own = run.study.main, run.compute(MixedModelFits).mixed_model_tests
    monkeypatch.setattr(tables, "fit_mixed_models", fitting := Mock(wraps=tables.fit_mixed_models))
    pd.testing.assert_frame_equal(tables._mixed_model_tests(run, replace(main, models={})), own)
    assert not fitting.called

    adjusted = replace(main, adjusted_for=[Covariate(column="full IQ")])
    fewer = replace(main, cohort=replace(main.cohort, participants=study.people[1:]))
    behaviour = study.behaviour
    for analysis, rows in [(adjusted, behaviour), (fewer, behaviour[1:])]:
        vars(analysis)["measured"] = Measured(behaviour=rows, phase_accuracy=NO_TABLE)
    assert list(tables._mixed_model_tests(run, adjusted)["term"]) == [*own["term"], "full IQ"]
    df_error = tables._mixed_model_tests(run, fewer)["df_error"]
    assert list(df_error) == pytest.approx(list(own["df_error"] - 1))
