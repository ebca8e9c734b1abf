import pandas as pd
import pytest
from studies import SHORT

import flexfit
from flexfit.errors import FlexfitError

BLOCKS = {"conditions": ["stable", "volatile"], "carry_over": True}


def test_blocks_inputs_designs_and_covariates_go_from_simulate_to_fit():
    model = {"name": "magnitude", "parameters": {p: {"by": []} for p in ("weight", "beta")}}
    population = {
        "eta": {"mean": 0.1, "sd": 0.03, "by_condition": {"volatile": 0.6}},
        "weight": {"mean": 0.7, "sd": 0.1},
        "beta": {"mean": 8, "sd": 1},
    }
    task = {"trials": 160, "reversals_after": [40, 80, 100, 120, 140], "options": 3}
    trials = flexfit.simulate(model, population, 10, task, inputs={"magnitude": [0, 1]}, **BLOCKS)
    assert set(trials["choice"]) == {1, 2, 3} and trials["series"].nunique() == 10
    people = pd.DataFrame({"sex": list("fm") * 5, "iq": range(10)}, trials["participant"].unique())
    posterior = flexfit.fit(trials, model, covariates=people, **SHORT)["posterior"]
    stable, volatile = posterior["population_mean"].sel(quantity="eta").mean(["chain", "draw"])
    assert stable < 0.25 and volatile > 0.45
    assert (posterior["beta"].diff("condition") == 0).all()
    assert list(posterior["covariate"]) == ["sex (m vs f)", "iq"]

    with pytest.raises(FlexfitError, match="no row for 'sim0001'"):
        flexfit.fit(trials, model, covariates=people[1:])
    with pytest.raises(FlexfitError, match="magnitude"):
        flexfit.fit(trials.drop(columns=trials.filter(like="magnitude").columns), model)
