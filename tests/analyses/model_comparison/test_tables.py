import numpy as np
import pytest
from runs import scores

from flexfit.analyses.model_comparison.tables import model_weights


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
