"""Everything that one fit gives by itself."""

from dataclasses import dataclass

import pandas as pd
from threadpoolctl import threadpool_limits

from flexfit.config.task import Task
from flexfit.inference.estimates import estimate_tables
from flexfit.inference.posterior import Fit
from flexfit.prediction.checks import check_predictions
from flexfit.prediction.regressors import regressor_tables
from flexfit.tables import Tables


@dataclass(frozen=True)
class Assessment:
    tables: Tables
    simulated: pd.DataFrame  # draws of the measures in free simulation


def assess(fit: Fit, trials: pd.DataFrame, task: Task | None, seed: int) -> Assessment:
    with threadpool_limits(1):
        checks, simulated = check_predictions(fit, trials, task, seed)
        return Assessment(estimate_tables(fit) | checks | regressor_tables(fit, trials), simulated)
