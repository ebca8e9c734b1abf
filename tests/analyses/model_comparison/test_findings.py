from dataclasses import replace

import numpy as np
import pytest
from runs import Run, scores, two_groups

from flexfit.analyses.model_comparison import ModelComparison


def said(study, leads, spread=1, **checks):
    """`leads` has CU's lead over RW in each group."""
    found = {}
    for group, lead in leads.items():
        table = scores(lead, spread, group=group, **checks)
        table["participant"] = group + table["participant"].map(str)
        found |= {(group, m): table[table["model"] == k] for k, m in {"a": "cu", "b": "rw"}.items()}
    run = Run(study, scores=found)
    run.compute(ModelComparison)
    return run.said(ModelComparison).splitlines()


def test_a_clear_winner_is_given_with_its_lead():
    # 32 leads lie 1/16 from their mean, so the SE of their sum is √(32 · 32/31)/16 = 0.359.
    assert said(two_groups(), {"a": 25, "b": 25}) == [
        "claim: The CU model predicts left-out participants clearly best. Its score (elpd) leads "
        "that of the next, RW, by 50.0 (±2 SE: 49.3 to 50.7)."
    ]


def test_a_tie_and_a_failed_check_name_no_winner_and_one_model_gets_no_verdict():
    (tie,) = said(two_groups(), {"a": -1, "b": -1})
    assert "cannot tell RW and CU apart: RW's score (elpd) leads CU's by 2.0" in tie
    assert tie.endswith("The findings use RW.")
    (failed,) = said(two_groups(), {"a": 50, "b": 50}, converged=np.arange(32) < 16)
    assert failed.startswith("claim: No model is declared best") and "clearly" not in failed
    assert said(two_groups(["cu"]), {"a": 50, "b": 50}) == []


def test_a_group_that_clearly_prefers_another_model_is_named():
    assert said(two_groups(), {"a": -20, "b": 90})[1:] == [
        "detail: In a alone, RW is clearly better than CU."
    ]


@pytest.mark.parametrize(
    ("lead", "verdict"),
    [(-20, "the RW model predicts"), (-1, "The findings use CU, which is best over all strata.")],
)
def test_each_stratum_has_its_own_verdict(study, lead, verdict):
    whole = replace(study.whole(), models=two_groups().models)
    young, old = said(
        whole, {"case/NA": lead, "control/NA": lead, "case/old": 60, "control/old": 60}
    )
    assert young.startswith("claim: In NA, ") and verdict in young
    assert old.startswith("claim: In old, the CU model predicts")
