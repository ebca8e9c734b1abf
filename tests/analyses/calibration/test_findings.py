import pandas as pd
import pytest
from runs import Run, part_of, two_groups

from flexfit.analyses.calibration import CalibrationTests


@pytest.mark.parametrize(
    ("uniform", "text"), [(True, ""), (False, "caution: Calibration failed for rw.")]
)
def test_only_a_failed_model_is_cautioned(uniform, text):
    tests = pd.DataFrame({"model": ["cu", "rw"], "uniform": [True, uniform]})
    section = part_of(CalibrationTests, calibration_tests=tests)
    assert Run(two_groups(), section).said(CalibrationTests) == text
