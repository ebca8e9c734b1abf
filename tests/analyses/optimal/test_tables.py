import numpy as np
import pandas as pd
import pytest

from flexfit.analyses.optimal.tables import find_optimal
from flexfit.config.task import TaskDesign
from flexfit.data.trials import Trials
from flexfit.models.cards import load_model
from flexfit.models.free_play import expected_accuracy
from flexfit.tasks.bandits.task import Task

TASK = TaskDesign(
    trials=30, reversals_after=[15], first_correct="first_choice", win_probability=0.75
)
P = {"eta": 0.4, "beta": 2.0, "alpha": 0.2}
SCHEDULE = Task(Trials.planned(["p"], [""]), TASK).schedule()


def test_the_search_finds_the_top_of_a_fine_grid():
    model, schedule = load_model("cu"), SCHEDULE
    found = find_optimal(model, pd.DataFrame([P], ["g"]), schedule, seed=1).optimal_parameters.iloc[
        0
    ]
    grid = np.c_[np.linspace(0, 1, 51), np.tile([P["beta"], P["alpha"]], (51, 1))]
    curve = expected_accuracy(model, schedule, grid[None], 30_000, seed=2)[0]
    assert np.interp(found["optimum"], grid[:, 0], curve) > curve.max() - 0.001
    assert found["accuracy_at_estimate"] == pytest.approx(curve[20], abs=0.005)
