import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from flexfit.cli import simulate
from flexfit.errors import FlexfitError
from flexfit.inference.cohorts import probit_scale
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
