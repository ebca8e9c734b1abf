import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from flexfit.cli import simulate
from flexfit.config.simulation import Simulation
from flexfit.errors import FlexfitError
from flexfit.inference.cohorts import as_files, probit_scale, simulate_cohort
from flexfit.locations import bundled


def test_populations_have_the_stated_mean_and_sd():
    mu, sigma = probit_scale("alpha", -0.014, 0.319, (-0.5, 0.5))
    people = ndtr(mu + sigma * ndtri((np.arange(20_000) + 0.5) / 20_000)) - 0.5
    assert (people.mean(), people.std()) == pytest.approx((-0.014, 0.319), abs=1e-4)
    with pytest.raises(FlexfitError, match="lower the SD"):
        probit_scale("eta", 0.1, 0.4, (0, 1))


@pytest.mark.parametrize("name", ["example", "crawley2020", "weiss2021"])
def test_the_shipped_cohorts_come_from_their_designs(name, tmp_path):
    (tmp_path / "design.yaml").write_bytes(bundled(f"data/{name}/design.yaml").read_bytes())
    simulate(tmp_path / "design.yaml")
    shipped = sorted(bundled(f"data/{name}").glob("*.csv"))
    assert len(shipped) >= 3
    for path in shipped:
        assert (tmp_path / path.name).read_text() == path.read_text()


BLOCKS = {
    "task": {"trials": 80, "options": 3, "reversals_after": [20, 40, 60]},
    "conditions": ["early", "late"],
    "carry_over": True,
    "inputs": {"magnitude": [0, 1]},
}
WEIGHERS = {
    "size": 30,
    "model": {"name": "magnitude", "parameters": {"beta": {"by": []}}},
    "parameters": {
        "eta": {"mean": 0.4, "sd": 0.1},
        "weight": {"mean": 0.95, "sd": 0.02, "by_condition": {"late": 0.05}},
        "beta": {"mean": 15, "sd": 3},
    },
}


def test_a_cohort_with_blocks_inputs_and_three_options():
    made = as_files(simulate_cohort(Simulation.parse(BLOCKS | {"groups": [WEIGHERS]}, "design")))
    trials, truth = made["trials"], made["parameters"].groupby("participant")
    assert ((trials["condition"] == "late") == (trials["trial"] > 40)).all()
    assert ((trials["choice"] == trials["rewarded_option"]) == trials["outcome"]).all()
    largest = 1 + trials.filter(like="magnitude").to_numpy().argmax(axis=1)
    follows = (trials["choice"] == largest).groupby(trials["condition"]).mean()
    assert follows["early"] < 0.45 and follows["late"] > 0.8
    assert truth["beta"].nunique().max() == 1 and truth["eta"].nunique().max() == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"inputs": {}}, "reads the input 'magnitude'"),
        ({"conditions": ["early", "later"]}, "weight has a mean for 'late'"),
        ({"conditions": ["late"]}, "two or more conditions"),
    ],
)
def test_a_design_that_cannot_be_played_is_refused(change, message):
    with pytest.raises(FlexfitError, match=message):
        simulate_cohort(Simulation.parse(BLOCKS | {"groups": [WEIGHERS]} | change, "design"))
