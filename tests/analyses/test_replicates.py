import pandas as pd
import pytest
from scipy import stats

from flexfit.analyses.replicates import with_interval


@pytest.mark.filterwarnings("error")
def test_a_share_has_its_exact_interval_even_of_nothing():
    counts = pd.DataFrame([(0, 10), (7, 10), (10, 10), (0, 0)], columns=["hits", "n"])
    found = with_interval(counts, "hits", "n", "rate")[["rate_low", "rate_high"]].to_numpy()
    exact = [stats.binomtest(*each).proportion_ci() for each in counts.to_numpy()[:3]]
    assert found.ravel() == pytest.approx([end for ends in [*exact, (0, 1)] for end in ends])
