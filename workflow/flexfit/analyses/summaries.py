"""Summaries of posterior draws. Draws lie along the first axis."""

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy.special import ndtri

LEVEL = 0.95


def hdi(draws: NDArray, level: float = LEVEL) -> tuple[NDArray, NDArray]:
    """The ends of the highest-density interval."""
    interval = array_stats.hdi(draws, level, axis=0)
    return interval[..., 0][()], interval[..., 1][()]


def summarise(draws: NDArray) -> dict[str, NDArray]:
    """The columns that every table of estimates has."""
    low, high = hdi(draws)
    return {
        "mean": draws.mean(axis=0, dtype=float),
        "sd": draws.std(axis=0, ddof=1, dtype=float),
        "hdi_low": low,
        "hdi_high": high,
    }


def simultaneous_intervals(draws: NDArray, level: float = LEVEL) -> tuple[NDArray, NDArray]:
    """Intervals for the columns of `draws` that would hold all of a new draw with this chance.

    Each interval cuts off the same number of draws in both tails (Besag et al. 1995).
    """
    count, columns = draws.shape
    ranks = draws.argsort(axis=0).argsort(axis=0)
    depth = np.minimum(ranks, count - 1 - ranks).min(axis=1)
    cut = int(np.quantile(depth, 1 - level, method="lower")) - 1
    ordered = np.sort(draws, axis=0)
    if cut >= 0:
        return ordered[cut], ordered[-1 - cut]
    # The draws reach too little into the tails, so Bonferroni's normal intervals extend them.
    mean, margin = draws.mean(axis=0), -ndtri((1 - level) / 2 / columns) * draws.std(axis=0)
    return np.minimum(ordered[0], mean - margin), np.maximum(ordered[-1], mean + margin)
