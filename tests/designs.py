"""A design of two crossed factors, and fits with invented draws."""

from dataclasses import replace

import numpy as np
from made_up import random_series
from runs import fit_of

BY_BLOCK = {
    "name": "rp",
    "parameters": {"eta_rew": {"by": "block"}, "eta_pun": {"by": "valence"}, "beta": {"by": []}},
}
CELLS = np.array([(b, v) for b in ("stable", "volatile") for v in ("gain", "loss")])


def crossed_series(carried=False, kept=(0, 1, 2, 3)):
    """Three people who do these cells, in a run each or else in one."""
    cells, count = CELLS[list(kept)], len(kept)
    person, condition = np.indices((3, count)).reshape(2, -1)
    series = replace(
        random_series([12] * len(person), person),
        conditions=["/".join(cell) for cell in cells],
        condition=condition,
        factors=dict(zip(["block", "valence"], cells.T.tolist(), strict=True)),
    )
    if not carried:
        return series
    firsts = {"participant": person[::count], "condition": condition[::count]}
    return replace(series, **firsts, length=np.full(3, 12 * count), block=series.trial_condition)


def invented_fit(h, mu=0, slope=0, partial=0, sd=0.05, seed=0, converged=True):
    """Every sigma is 0.5, and each mu and slope is known to within `sd`."""
    at, centre = h.places, np.zeros(h.places.size)
    centre[at.mu], centre[at.sigma], centre[at.slope], centre[at.partial] = mu, 0.5, slope, partial
    noise = sd * np.random.default_rng(seed).standard_normal((4, 500, at.size))
    noise[..., np.r_[at.sigma, at.partial]] = 0
    return fit_of(h, centre + noise, converged)
