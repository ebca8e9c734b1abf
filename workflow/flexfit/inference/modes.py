"""Looks for modes of participants' posteriors that no chain visited.

R-hat cannot see them, since all chains start around the pilot's. They arise when a long record
suits the model badly, so that two very different accounts of it are divided by a deep valley.
"""

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.importance import Moments, draw_student, normalise, student_log_density
from flexfit.inference.posterior import Fit

LONG_RECORD = 500  # answered trials
POINTS = 1500  # around the participant's draws, and as many from the population
MOST_UNVISITED = 0.9  # of the posterior's mass; far above what one lucky point would give


def count_stranded(fit: Fit, rng: np.random.Generator) -> int:
    """How many participants have nearly all of their posterior where no draw lies."""
    hierarchy = fit.hierarchy
    long = np.flatnonzero(hierarchy.series.answered.sum(axis=1) >= LONG_RECORD)
    if not len(long):
        return 0
    effects, population = fit.effects(2000), fit.population(1)
    means = population.means(hierarchy.covariates)[0]
    return sum(
        _unvisited(
            hierarchy.of_participants(person),
            effects[person],
            Moments(means[person], population.covariance),
            rng,
        )
        > MOST_UNVISITED
        for person in long[:, None]
    )


def _unvisited(alone: Hierarchy, draws: NDArray, prior: Moments, rng: np.random.Generator) -> float:
    """The share of one person's posterior that lies beyond their outermost draw."""
    visited = Moments.unweighted(draws)
    points = np.hstack([draw_student(around, POINTS, rng) for around in (visited, prior)])
    nearness = student_log_density(visited, points)
    log_proposal = np.logaddexp(nearness, student_log_density(prior, points))
    centred = points - prior.mean
    log_prior = -0.5 * np.vecdot(centred @ np.linalg.inv(prior.covariance), centred)
    weights, _ = normalise(alone.log_likelihood(points) + log_prior - log_proposal)
    return float(weights[nearness < student_log_density(visited, draws).min()].sum())
