import made_up
import numpy as np
import pytest
from runs import Run, fit_of, two_groups

from flexfit.analyses.convergence.figures import draw


def invented_fit(converged, ridge):
    """CU, whose last chain is off by itself in the mu of beta."""
    rng = np.random.default_rng(0)
    population = np.r_[np.zeros(3), np.ones(3)] + 0.1 * rng.standard_normal((4, 300, 6))
    population[3, :, 1] += 0.2
    population[..., 0] -= 2 * ridge * population[..., 1]
    fit = fit_of(made_up.hierarchy("cu", made_up.random_series([5] * 3)), population, converged)
    fit.tree["sample_stats"]["diverging"].values[3, 7] = True
    fit.tree.attrs["cause"] = ""
    return fit


@pytest.mark.parametrize("ridge", [False, True])
def test_only_a_failed_fit_is_drawn_and_pairs_only_where_they_trade_off(ridge):
    fits = {("a", "cu"): invented_fit(True, ridge), ("b", "cu"): invented_fit(False, ridge)}
    figures = dict(draw(None, Run(two_groups(), fits=fits)))
    assert list(figures) == ["chains_2", "pairs_2"][: 1 + ridge]
    trace = figures["chains_2"].axes[0]
    assert trace.get_title().endswith("of beta")
    assert [len(line.get_xdata()) for line in trace.lines] == [300] * 4 + [1]
    if ridge:
        centres = figures["pairs_2"].axes[0]
        assert (centres.get_xlabel(), centres.get_ylabel()) == ("μ of eta", "μ of beta")
