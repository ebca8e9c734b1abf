import numpy as np
import pytest
from runs import Run, part_of, scores, two_groups

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.model_comparison.tables import model_weights


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        (scores(50, 1), "CU predicts left-out participants clearly best"),
        (scores(-1, 1), "the data cannot tell RW and CU apart"),
        (
            scores(50, 1, converged=np.arange(32) < 16),
            "no model is declared best, because a fit or its score failed a check",
        ),
    ],
)
def test_each_verdict_is_given_alone_and_only_among_several_models(table, verdict):
    weights = model_weights(table.replace({"model": {"a": "cu", "b": "rw"}}), 1)
    section = part_of(ModelComparison, model_weights=weights)
    assert Run(two_groups(), section).said(ModelComparison) == f"claim: In g, {verdict}."
    assert Run(two_groups(["cu"]), section).said(ModelComparison) == ""
