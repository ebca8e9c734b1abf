import numpy as np
import pytest
from runs import scores
from scipy import stats

from flexfit.analyses.predictions.tables import chance_comparison


def test_chance_is_judged_by_the_left_out_score():
    table = scores(0, 30).query("model == 'a'")
    found = chance_comparison(table, 0.5).iloc[0]
    assert found["p"] == pytest.approx(
        stats.ttest_1samp(table["elpd"], 80 * np.log(0.5), alternative="greater").pvalue
    )
    assert (
        found["above_chance"]
        and not chance_comparison(table.assign(answered=70), 0.5).iloc[0]["above_chance"]
    )
