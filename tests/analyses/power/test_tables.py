import pandas as pd

from flexfit.analyses.power.tables import TESTS, Decided, summarise_power


def test_a_difference_of_the_wrong_sign_is_no_detection():
    design = {"effect": True, "n_other": 9, "n_reference": 9, "trials": 60, "converged": True}
    found = dict.fromkeys(TESTS, True) | {"replicate": [0, 1], "mean": [0.1, -0.1]}
    decisions = pd.DataFrame(design | found | {"parameter": "eta", "planted": 0.1})
    fits = decisions.assign(cpu_seconds=0, sampler_seconds=0)
    power = summarise_power(Decided(decisions=decisions, fits=fits))
    assert set(power.power["rate"]) == {0.5} and "(any)" in set(power.power["parameter"])
