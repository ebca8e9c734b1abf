import pytest

from flexfit.card_sorting.networks import train_networks
from flexfit.card_sorting.simulation import simulate_table
from flexfit.config.card_sorting import Procedure, Simulations


@pytest.fixture(scope="session")
def networks():
    return train_networks(seed=1)


@pytest.fixture(scope="session")
def simulations():
    return simulate_table(Procedure(fms_after=6), Simulations(draws=20_000, sessions=60), seed=1)
