"""Walks through a fitted group in parts, so that memory does not grow with its size."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import series_values
from flexfit.inference.posterior import Posterior

DRAWS = 500
TRIALS_AT_ONCE = 6000


@dataclass(frozen=True)
class Part:
    trials: pd.DataFrame
    series: Trials
    values: NDArray  # posterior draws of each series' parameters


def parts(fit: Posterior, trials: pd.DataFrame) -> Iterator[Part]:
    """`trials` are the group's tidy trials, from which the fit's series were made."""
    model, series = fit.hierarchy.model, fit.hierarchy.series
    effects, guesses = fit.effects(DRAWS), None
    if model.guess_share:
        chances = fit.guess_chances(DRAWS)
        guesses = series.rng(0).random(chances.shape) < chances
    ends = np.cumsum(np.bincount(series.participant, series.length)).astype(int)
    part_of_person = ends // TRIALS_AT_ONCE
    for part in np.unique(part_of_person):
        chosen = np.flatnonzero(part_of_person == part)
        rows = trials.iloc[ends[chosen[0] - 1] if chosen[0] else 0 : ends[chosen[-1]]]
        some = series.of_participants(chosen)
        own = None if guesses is None else guesses[np.isin(series.participant, chosen)]
        yield Part(rows, some, series_values(model, some, effects[chosen], own))
