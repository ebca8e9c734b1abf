import made_up
import numpy as np

import flexfit
from flexfit.config.models import Sampling
from flexfit.inference import sampler
from flexfit.inference.modes import count_stranded


def test_draws_far_from_a_participants_posterior_are_noticed():
    task = {"trials": 600, "reversals_after": list(range(30, 600, 30)), "first_correct": "a"}
    trials = flexfit.simulate("cu", made_up.LEARNERS, 5, task, 1)
    h = made_up.hierarchy({"name": "cu", "parameters": {"alpha": {"fixed": 0}}}, trials)
    fit, rng = (
        sampler.fit_hierarchy(h, Sampling(draws=150, max_rounds=1), 1),
        np.random.default_rng(0),
    )
    assert count_stranded(fit, rng) == 0
    fit.tree["posterior"]["beta"].values[:, :, 3] /= 10
    assert count_stranded(fit, rng) == 1


def test_a_missed_mode_fails_the_standard(twelve, monkeypatch):
    monkeypatch.setattr(sampler, "count_stranded", lambda *_: 2)
    fit = sampler.fit_hierarchy(twelve[1].hierarchy, Sampling(), 1)
    assert not fit.converged and "main mode of 2" in fit.tree.attrs["misses"]
