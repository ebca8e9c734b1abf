import numpy as np
import pytest
from numpy.testing import assert_allclose

from flexfit.analyses.model_comparison.selection import select_models


def test_decisive_participants_give_the_beta_binomial_answer():
    result = select_models([[0, -1000]] * 8 + [[-1000, 0]] * 2)
    assert_allclose(result.counts, [9, 3])
    assert_allclose(result.frequencies, [0.75, 0.25])
    assert result.exceedance[0] == pytest.approx(1981 / 2048)
    assert result.omnibus_risk == pytest.approx(495 / 1519)
    assert result.protected_exceedance[0] == pytest.approx(0.81501, abs=5e-6)


def test_graded_evidence_for_three_models():
    result = select_models(
        [[0, -2, -3], [0, -1, -4], [-1, 0, -2], [0, -3, -1], [0, -0.5, -2], [-2, -1, 0]]
    )
    assert_allclose(result.counts, [5.35969, 1.96857, 1.67174], atol=5e-6)
    assert_allclose(result.exceedance, [0.86672, 0.07882, 0.05446], atol=5e-6)
    assert result.omnibus_risk == pytest.approx(0.60287, abs=5e-6)


@pytest.mark.parametrize("shape", [(1, 2), (5, 1), (30, 6), (5720, 4)])
def test_exceedance_matches_dirichlet_draws_and_ignores_participants_offsets(shape):
    rng = np.random.default_rng(0)
    evidence = rng.normal(0, 3, shape)
    result = select_models(evidence - rng.uniform(0, 5000, (shape[0], 1)))
    winners = rng.dirichlet(result.counts, 200_000).argmax(axis=1)
    shares = np.bincount(winners, minlength=shape[1]) / len(winners)
    assert_allclose(result.exceedance, shares, atol=0.005)
    assert_allclose(result.probabilities, select_models(evidence).probabilities, atol=1e-8)


@pytest.mark.parametrize("evidence", [[[0, np.nan]], [0, 1], np.zeros((0, 2))])
def test_refuses_evidence_that_is_not_a_finite_table(evidence):
    with pytest.raises(ValueError, match="participants × models"):
        select_models(evidence)
