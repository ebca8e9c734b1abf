"""Everything that one fit gives by itself. Each fit has a job for it, which sections share."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from threadpoolctl import threadpool_limits

from flexfit.analyses.analysis import Cell, of_fit
from flexfit.analyses.parameters import Estimates, States
from flexfit.analyses.predictions import Checks
from flexfit.config.task import TaskDesign

if TYPE_CHECKING:
    from flexfit.inference.posterior import Posterior


@dataclass(frozen=True)
class Assessment:
    estimates: Estimates
    states: States
    checks: Checks
    simulated: pd.DataFrame  # draws of the measures in free simulation
    converged: bool


def assess(
    fit: Posterior, cell: Cell, frame: pd.DataFrame, design: TaskDesign | None, seed: int
) -> tuple[Assessment, pd.DataFrame]:
    """The assessment, and the trial-by-trial regressors, which are large."""
    # Here, so that the sections that only read assessments start quickly.
    from flexfit.analyses.parameters.estimates import estimate_tables
    from flexfit.analyses.parameters.states import state_tables
    from flexfit.analyses.predictions.checks import check_predictions

    with threadpool_limits(1):
        checks, simulated = check_predictions(fit, design, seed)
        states, regressors = state_tables(fit, frame)
        estimates = estimate_tables(fit, frame)
    label = partial(of_fit, cell=cell, converged=fit.converged)
    found = Assessment(
        estimates.map(label), states.map(label), checks.map(label), simulated, fit.converged
    )
    return found, regressors.assign(converged=fit.converged, group=cell[0], model=cell[1])
