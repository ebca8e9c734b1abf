import numpy as np
import pandas as pd
from made_up import LEARNERS

from flexfit.analyses.power.tables import (
    TESTS,
    Decided,
    planned_populations,
    replicate,
    summarise_power,
)
from flexfit.config.models import Sampling
from flexfit.config.task import TaskDesign
from flexfit.config.validation import Power
from flexfit.models.cards import load_model


def test_a_difference_of_the_wrong_sign_is_no_detection():
    design = {"effect": True, "n_other": 9, "n_reference": 9, "trials": 60, "converged": True}
    found = dict.fromkeys(TESTS, True) | {"replicate": [0, 1], "mean": [0.1, -0.1]}
    decisions = pd.DataFrame(design | found | {"parameter": "eta", "planted": 0.1})
    fits = decisions.assign(cpu_seconds=0, sampler_seconds=0)
    power = summarise_power(Decided(decisions=decisions, fits=fits))
    assert set(power.power["rate"]) == {0.5} and "(any)" in set(power.power["parameter"])


def test_a_difference_in_one_block_is_found_there_and_as_an_interaction():
    shared = {"eta": {"by": []}, "beta": {"by": "block"}, "alpha": {"fixed": 0}}
    model = load_model({"name": "cu", "parameters": shared})
    settings = Power(
        model="cu",
        population={"eta": LEARNERS["eta"], "beta": {"mean": 1, "sd": 0.2}},
        effect={"beta": {"late": 2}},
        conditions=["early", "late"],
        carry_over=True,
    )
    populations = planned_populations(model, settings, effect=True)
    task, rng = TaskDesign(trials=120, reversals_after=[30, 60, 90]), np.random.default_rng(0)
    found = replicate(model, populations, (12, 12), task, Sampling(draws=500), rng).decisions
    found = found.set_index(["parameter", "condition"])
    assert found["planted"].to_dict() == {
        ("eta", ""): 0,
        ("beta", "average"): 1,
        ("beta", "early"): 0,
        ("beta", "late"): 2,
        ("beta", "early − late"): -2,
    }
    assert ((found["mean"] - found["planted"]).abs() < 0.7).all()
    assert found["credible"][found["planted"] != 0].all()
