import pandas as pd
from runs import Run, part_of, two_groups

from flexfit.analyses.recovery import Recoveries


def said(poor, confused):
    names = pd.Series(["eta", "beta", "alpha"])
    parameters = {"model": "cu", "parameter": names, "correlation": 0.4, "recovered": names != poor}
    models = {"group": "a", "model": "cu", "fitted": "rw", "wins": 3, "replicates": 10}
    section = part_of(
        Recoveries,
        recovery_parameters=pd.DataFrame(parameters),
        recovery_models=pd.DataFrame([models | {"confused": confused}]),
    )
    return Run(two_groups(), section).said(Recoveries)


def test_poor_recovery_and_confusion_are_named():
    text = said("eta", confused=True)
    assert "cannot recover individual values of CU's η (r = 0.40) well" in text
    assert "RW wins 3 of 10 groups simulated from CU" in text and "no model won" not in text


def test_a_nuisance_parameter_is_not_held_against_a_sound_design():
    (line,) = said("alpha", confused=False).splitlines()
    assert "no model won a fifth or more" in line
