import made_up
import pandas as pd
from runs import Run, part_of, two_groups

from flexfit.analyses.power import PowerAnalysis


def test_power_is_that_of_the_reports_own_claim_with_the_effect_planted():
    plan = {"model": "cu", "population": made_up.LEARNERS, "effect": {"eta": 0.1}}
    rates = pd.DataFrame(
        {
            "effect": [True, True, False],
            "test": ["report's claim", "95% interval", "report's claim"],
            "rate": [0.8, 0.9, 0.03],
        }
    ).assign(parameter="eta", rate_low=0.7, rate_high=0.95, n_other=8, n_reference=9, trials=60)
    run = Run(two_groups(power=plan | {"participants": [9]}), part_of(PowerAnalysis, power=rates))
    assert (
        "If the groups' learning rate (η) differs by 0.1, the report would state a difference with "
        "a chance of 80% (70% to 95%) with 8 and 9 people and 60 trials.\n"
    ) in run.said(PowerAnalysis)
