import os
from pathlib import Path

import made_up
import pytest
from threadpoolctl import threadpool_limits

from flexfit.config.card_sorting import Procedure, Simulations
from flexfit.config.models import Sampling
from flexfit.inference.sampler import fit_hierarchy
from flexfit.tasks.card_sorting.networks import train_networks
from flexfit.tasks.card_sorting.simulation import simulate_table


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Each worker has one core, on which the threads of BLAS would only wait for one another."""
    threadpool_limits(1)


@pytest.fixture(scope="session")
def twelve():
    """Twelve simulated CU learners, and CU fitted to them."""
    trials = made_up.learners(12)
    return trials, fit_hierarchy(made_up.hierarchy("cu", trials), Sampling(), seed=1)


@pytest.fixture(scope="session")
def public_folder():
    return Path(os.environ["FLEXFIT_PUBLIC_DATA"]).resolve(strict=True)


@pytest.fixture(scope="session")
def networks():
    return train_networks(seed=1)


@pytest.fixture(scope="session")
def simulations():
    return simulate_table(Procedure(fms_after=6), Simulations(draws=20_000, sessions=60), seed=1)
