import numpy as np
import pytest

from flexfit.inference.importance import GaussianLikelihood
from flexfit.inference.pilot import Pilot
from flexfit.inference.tuning import tune

PEOPLE, EFFECTS = 3, 2


def pilot_with(factor):
    blank = np.zeros((PEOPLE, EFFECTS))
    likelihood = GaussianLikelihood(blank, np.zeros((PEOPLE, EFFECTS, EFFECTS)))
    return Pilot(np.zeros(len(factor)), factor, likelihood, blank, blank, blank + 1)


@pytest.mark.parametrize("seed", range(5))
def test_a_normal_posterior_gets_its_own_covariance_and_chains_stay_where_they_were(seed):
    rng = np.random.default_rng(seed)
    pilot = pilot_with(np.eye(4) + 0.3 * rng.standard_normal((4, 4)))
    root = np.diag(np.r_[np.ones(4), rng.uniform(0.3, 3, PEOPLE * EFFECTS)])
    root[:4, :4] += np.tril(rng.standard_normal((4, 4)), -1)
    noise = rng.standard_normal((4, 5000, len(root)))
    # Each chain has a mode of its own, as with the two signs of a sigma.
    positions = noise @ root.T + 10 * rng.standard_normal((4, 1, len(root)))

    tuned, starts = tune(pilot, positions, noise @ np.linalg.inv(root))

    whitened = np.linalg.solve(tuned.factor, pilot.factor @ root[:4, :4])
    assert whitened @ whitened.T == pytest.approx(np.eye(4), abs=0.02)
    assert tuned.variance.ravel("F") == pytest.approx(np.diag(root)[4:] ** 2, rel=0.01)
    assert starts[:, :4] @ tuned.factor.T == pytest.approx(positions[:, -1, :4] @ pilot.factor.T)
    assert (starts[:, 4:] == positions[:, -1, 4:]).all()


def test_chains_that_never_moved_leave_usable_scales():
    size = 4 + PEOPLE * EFFECTS
    tuned, _ = tune(pilot_with(np.eye(4)), np.ones((4, 50, size)), np.full((4, 50, size), 1e3))
    assert (tuned.variance > 0).all() and np.linalg.matrix_rank(tuned.factor) == 4
