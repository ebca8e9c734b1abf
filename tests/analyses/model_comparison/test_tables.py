import numpy as np
import pandas as pd
import pytest
from runs import scores

from flexfit.analyses.model_comparison.tables import headlines, model_weights, pseudo_bma, stacking


@pytest.mark.parametrize(
    ("table", "wins"),
    [
        (scores(5, 1), True),
        (scores(3.9, 0.1), False),  # clear, but small
        (scores(5, 12), False),  # large, but within two standard errors
        (scores(50, 1, converged=np.arange(32) < 16), False),  # the rival did not converge
        (scores(50, 1, reliable=np.arange(32) > 0), False),
    ],
)
def test_when_a_winner_is_named(table, wins):
    assert list(model_weights(table, 1)["winner"]) == [wins, False]


@pytest.mark.parametrize("level", [-30, -2000])  # a long session's density underflows
def test_stacking_finds_the_best_mixture_on_a_grid(level):
    elpd = np.random.default_rng(0).normal([0, 0.2], 1, (40, 2))
    shares = np.linspace(0, 1, 2001)
    best = shares[np.log(np.exp(elpd) @ [shares, 1 - shares]).sum(axis=0).argmax()]
    assert 0.05 < best < 0.95
    assert stacking(elpd + level) == pytest.approx([best, 1 - best], abs=0.002)


def test_pseudo_bma_matches_the_integral_for_two_people():
    # The bootstrap gives the first person a uniform share, so the lead is uniform on (-2, 6).
    expected = (np.logaddexp(0, 6) - np.logaddexp(0, -2)) / 8
    assert pseudo_bma(np.array([[3.0, 0], [-1, 0]]), 1)[0] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("lead", "young"), [(-3, "a"), (-20, "b")])
def test_a_stratum_leaves_the_overall_best_model_only_if_it_is_clearly_worse(study, lead, young):
    leads = {"case/NA": lead / 2, "control/NA": lead / 2, "case/old": 40, "control/old": 40}
    each = [scores(lead, 0.1, group=group) for group, lead in leads.items()]
    table = pd.concat(each).assign(participant=lambda t: t["group"] + t["participant"].map(str))
    found = headlines(table, study.whole().main)
    assert found.headline_of(["case/NA", "control/NA"]) == young
    assert found.headline_of(["case/old"]) == found.headline_of(leads) == "a"
