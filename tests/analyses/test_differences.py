import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from flexfit.analyses.differences import compare_counts, welch


@pytest.mark.parametrize("seed", range(4))
def test_welch_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=rng.integers(2, 30)), rng.normal(1, 3, rng.integers(2, 30))
    ours, theirs = welch([*a, np.nan], b), stats.ttest_ind(a, b, equal_var=False)
    assert_allclose(ours[1:6], [*theirs.confidence_interval(), theirs[0], theirs.df, theirs[1]])


def test_welch_by_hand_and_without_enough_data():
    assert welch([1, 2, 3], [3, 5, 7]).d == pytest.approx(-3 / 2.5**0.5)
    assert np.isnan([*welch([1], [1, 2]), *welch([0.1] * 3, [0.2] * 3)]).all()


def test_sparse_counts_get_fishers_test():
    assert compare_counts(np.array([[3, 1], [1, 3]])) == {
        "test": "Fisher",
        "p": pytest.approx(34 / 70),
    }
    # Of the C(6, 3) = 20 ways to pick the first row, 12 split only one column.
    assert compare_counts(np.array([[2, 0, 1], [0, 2, 1]]))["p"] == pytest.approx(0.6, abs=0.02)
