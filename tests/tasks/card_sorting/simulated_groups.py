"""Recovery and coverage: fit simulated groups whose parameters are known."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.sorting_fit import fitting
from flexfit.analyses.summaries import summarise
from flexfit.config.card_sorting import Procedure
from flexfit.tasks.card_sorting.memory import PARAMETERS
from flexfit.tasks.card_sorting.session import play
from flexfit.tasks.card_sorting.simulation import SimulationTable
from flexfit.tasks.card_sorting.synthetic import members


def recover(
    table: SimulationTable,
    procedure: Procedure,
    truths: NDArray,
    n: int,
    spread: float,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """A row per parameter of each group of `n` simulated around a row of `truths`."""
    people = np.vstack([members(truth, n, spread, rng) for truth in truths])
    scores = play(people, procedure, rng).reshape(len(truths), n, -1)
    fits = []
    for group, truth in enumerate(truths):
        sample = fitting.Sample.of(scores[group])
        posterior = fitting.posterior(sample, table.prior)
        best = fitting.squared_errors(sample, table.search).argmin()
        columns = {
            "group": group,
            "parameter": list(PARAMETERS),
            "truth": truth,
            **summarise(table.prior.parameters[posterior.resample(4000, rng)]),
            "best_fit": table.search.parameters[best],
            "fits": posterior.fits,
            "effective_draws": posterior.effective_draws,
        }
        fits.append(pd.DataFrame(columns))
    return pd.concat(fits, ignore_index=True)


def summarise_recovery(fits: pd.DataFrame) -> pd.DataFrame:
    """A row per parameter: coverage, the interval's width, and the error of both estimates."""
    rows = [
        {
            "parameter": parameter,
            "coverage": of.truth.between(of.hdi_low, of.hdi_high).mean(),
            "width": (of.hdi_high - of.hdi_low).mean(),
            "r": of.truth.corr(of["mean"]),
            "rmse": np.sqrt(((of["mean"] - of.truth) ** 2).mean()),
            "r_best_fit": of.truth.corr(of.best_fit),
            "rmse_best_fit": np.sqrt(((of.best_fit - of.truth) ** 2).mean()),
        }
        for parameter, of in fits.groupby("parameter", sort=False)
    ]
    return pd.DataFrame(rows)
