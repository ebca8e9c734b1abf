import pandas as pd
import pytest
from runs import Run, part_of, two_groups

from flexfit.analyses.correlations import RankCorrelations


def said(**changes):
    row = {"group": "a", "scale": "iq", "variable": "eta", "label": "η", "model": "cu", "n": 53}
    row |= {"controlling_for": "", "rho": -0.6, "p": 0.004, "significant": True, "converged": True}
    weak = row | {"rho": 0.0, "p": 1.0, "significant": False}
    section = part_of(RankCorrelations, scale_correlations=pd.DataFrame([row | changes, weak]))
    return Run(two_groups(), section).said(RankCorrelations)


def test_a_correlation_is_stated_with_its_interval_and_the_rest_are_bounded():
    effect, rest = said().splitlines()
    # tanh(atanh(-0.6) ± 1.96 √(1.18 / 50)), and tanh(1.96 / √50) = 0.2703
    assert effect == (
        "effect: In a, people with a higher iq tend to be lower in CU's learning rate (η): "
        "Spearman's ρ is −0.60 (95% CI −0.76 to −0.37; n = 53)."
    )
    assert "no other holds" in rest and "stronger than 0.28 with iq" in rest


@pytest.mark.parametrize("changes", [{"p": 0.006}, {"converged": False, "significant": False}])
def test_none_is_claimed_beyond_its_share_of_the_risk_or_from_a_failed_fit(changes):
    text = said(**changes)
    assert "effect:" not in text and "none holds" in text
    assert ("The table calls 1 of these significant" in text) == ("p" in changes)
