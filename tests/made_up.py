"""Small simulated inputs that many tests share."""

import numpy as np

import flexfit
from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import Hierarchy
from flexfit.models.cards import load_model

MODELS = ["rw", "cu", "rp", "ewa", "hgf", "hgf_theta"]
TASK = {"trials": 60, "reversals_after": [20, 40], "first_correct": "a"}
LEARNERS = {
    "eta": {"mean": 0.35, "sd": 0.1},
    "beta": {"mean": 2, "sd": 0.6},
    "alpha": {"mean": 0, "sd": 0.1},
}


def random_series(lengths, participant=None, condition=None, seed=0):
    """Coin flips with a fifth of the trials missed."""
    rng = np.random.default_rng(seed)
    answered = rng.random(sum(lengths)) > 0.2
    choice, outcome = (rng.choice([-1, 1], (2, sum(lengths))) * answered).astype(np.int8)
    choice %= 3
    participant = np.arange(len(lengths)) if participant is None else np.array(participant)
    condition = np.zeros(len(lengths), int) if condition is None else np.array(condition)
    conditions = list("abc"[: condition.max() + 1]) if condition.any() else [""]
    people = [f"p{i}" for i in range(participant.max() + 1)]
    return Trials(people, conditions, participant, condition, np.array(lengths), choice, outcome)


def learners(people, seed=1, **changes):
    return flexfit.simulate("cu", LEARNERS | changes, people, TASK, seed)


def hierarchy(model, trials, covariates=None):
    series = trials if isinstance(trials, Trials) else Trials.from_frame(trials)
    if covariates is None:
        return Hierarchy(load_model(model), series, np.zeros((len(series.participants), 0)))
    return Hierarchy(load_model(model), series, covariates, tuple("xyz"[: covariates.shape[1]]))
