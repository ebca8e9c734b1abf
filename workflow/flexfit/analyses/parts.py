"""Walks through a fitted group in parts, so that memory does not grow with its size."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import series_values
from flexfit.inference.posterior import Posterior

DRAWS = 500
TRIALS_AT_ONCE = 6000


def parts(fit: Posterior) -> Iterator[tuple[Trials, NDArray]]:
    """Some participants' trials, and posterior draws of each of their series' parameters."""
    model, series = fit.hierarchy.model, fit.hierarchy.series
    effects, guesses = fit.effects(DRAWS), None
    if model.guess_share:
        chances = fit.guess_chances(DRAWS)
        guesses = series.rng(0).random(chances.shape) < chances
    ends = np.cumsum(np.bincount(series.participant, series.length)).astype(int)
    part_of_person = ends // TRIALS_AT_ONCE
    for part in np.unique(part_of_person):
        chosen = np.flatnonzero(part_of_person == part)
        some = series.of_participants(chosen)
        own = None if guesses is None else guesses[np.isin(series.participant, chosen)]
        yield some, series_values(model, some, effects[chosen], own)
