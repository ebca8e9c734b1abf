import arviz as az
import numpy as np
import pytest
import xarray as xr
from scipy.special import logsumexp

from flexfit.inference.importance import smoothed


def loo_of(log_likelihood):
    draws = xr.Dataset(
        {"y": (("chain", "draw", "person"), log_likelihood.T.reshape(4, -1, len(log_likelihood)))}
    )
    return az.loo(
        xr.DataTree.from_dict({"posterior": draws, "log_likelihood": draws}),
        pointwise=True,
        reff=1.0,
    )


def test_scores_match_arviz():
    rng = np.random.default_rng(0)
    draws = rng.normal(-30, 1, (40, 1)) + rng.normal(0, 0.3, (40, 1000))
    elpd = [logsumexp(smoothed(-own)[0] + own) for own in draws]
    assert elpd == pytest.approx(loo_of(draws).elpd_i.to_numpy())
