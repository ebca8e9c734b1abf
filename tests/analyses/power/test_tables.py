import pandas as pd
from made_up import LEARNERS

from flexfit.analyses.power.tables import TESTS, Decided, summarise_power
from flexfit.config.validation import Power
from flexfit.models.cards import load_model


def test_a_difference_of_the_wrong_sign_is_no_detection():
    design = {"effect": True, "n_other": 9, "n_reference": 9, "trials": 60, "converged": True}
    found = dict.fromkeys(TESTS, True) | {"replicate": [0, 1], "mean": [0.1, -0.1]}
    decisions = pd.DataFrame(design | found | {"parameter": "eta"})
    fits = decisions.assign(cpu_seconds=0, sampler_seconds=0)
    settings = Power(model="cu", population=LEARNERS, effect={"eta": 0.1}, participants=[9])
    power = summarise_power(Decided(decisions=decisions, fits=fits), load_model("cu"), settings)
    assert set(power.power["rate"]) == {0.5} and "(any)" in set(power.power["parameter"])
