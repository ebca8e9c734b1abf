"""The groups that ArviZ's own comparisons, sensitivity checks and predictive plots read."""

import numpy as np
import xarray as xr

from flexfit.analyses.parts import parts
from flexfit.inference.posterior import Posterior
from flexfit.models.play import predict


def arviz_groups(fit: Posterior, seed: int) -> xr.DataTree:
    """To store beside the posterior. They include `log_likelihood` once the fit has been scored.

    A choice is the option's place in the config's list, from 0. Missed trials are left out.
    """
    model, series = fit.hierarchy.model, fit.hierarchy.series
    rng, answered = series.rng(seed, 2), series.choice > 0
    drawn = np.hstack(
        [predict(model, some, values, int(rng.integers(2**31))) for some, values in parts(fit)]
    )
    observed = xr.Dataset({"choice": ("trial", series.choice[answered] - 1)})
    predictive = fit.by_chain(drawn[:, answered] - 1, "trial").to_dataset(name="choice")
    predictive["choice"].encoding = {"zlib": True, "complevel": 1}
    places = {
        "participant_index": series.participant[series.trial_series],
        "condition_index": series.trial_condition,
        "position": series.position,
    }
    groups = {
        "log_prior": fit.by_chain(fit.log_prior()).to_dataset(name="population"),
        "observed_data": observed,
        "posterior_predictive": predictive,
        "constant_data": xr.Dataset({name: ("trial", at[answered]) for name, at in places.items()}),
    }
    if "log_likelihood" in fit.tree:
        groups["log_likelihood"] = fit.tree["log_likelihood"].to_dataset()
    return xr.DataTree.from_dict(groups)
