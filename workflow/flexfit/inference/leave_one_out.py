"""Leave-one-participant-out scores, by importance sampling or, where that fails, by refitting."""

import logging
from collections.abc import Callable

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from numpy.typing import NDArray
from scipy.special import logsumexp
from threadpoolctl import threadpool_limits

from flexfit.config.models import Sampling
from flexfit.inference.integral import integrate
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import fit_hierarchy

log = logging.getLogger(__name__)

# Population draws and integration points. Each later effort goes to whoever failed a check.
EFFORTS = ((1000, 1000), (1000, 4000), (4000, 16_000), (1000, 64_000), (500, 256_000))
MIN_INTEGRAL_ESS = 50
MAX_PARETO_K = 0.7


def score_fit(
    fit: Posterior,
    sampling: Sampling,
    seed: int,
    tell: Callable[[str], None] = log.debug,
) -> pd.DataFrame:
    """A row per participant: `elpd`, its checks, and whether it is `reliable`."""
    hierarchy = fit.hierarchy
    series = hierarchy.series
    rng = series.rng(seed, 1)
    effects = fit.effects(1000)
    scores = pd.DataFrame(
        {"participant": series.participants, "answered": series.answered.sum(axis=1)}
    ).assign(elpd=np.nan, pareto_k=np.nan, integral_ess=np.nan, refitted=False, reliable=False)

    with threadpool_limits(1):
        todo = np.arange(len(scores))
        for effort, (n_draws, points) in enumerate(EFFORTS):
            population = fit.population(n_draws)
            found = integrate(
                hierarchy.of_participants(todo), population, effects[todo], points, rng
            )
            elpd, pareto_k = psis(found.log_likelihood)
            holds = found.low_ess >= MIN_INTEGRAL_ESS
            light_tailed = pareto_k <= min(MAX_PARETO_K, 1 - 1 / np.log10(len(population.mu)))
            scores.loc[todo, ["elpd", "pareto_k", "integral_ess"]] = np.c_[
                elpd, pareto_k, found.low_ess
            ]
            scores.loc[todo, "reliable"] = holds & light_tailed
            # Past the third effort, which has the most draws, only the integral can gain.
            todo = todo[~holds | (~light_tailed & (effort < 2))]
            if not len(todo) or not fit.converged:
                break

        scores["reliable"] &= fit.converged
        doubtful = scores.index[~scores["reliable"]]
        if not fit.converged or len(doubtful) > sampling.max_refits:
            return scores
        for number, person in enumerate(doubtful, 1):
            tell(f"refit {number} of {len(doubtful)}, without a participant of high influence")
            others = hierarchy.of_participants(np.delete(scores.index, person))
            refit = fit_hierarchy(others, sampling, seed)
            alone = hierarchy.of_participants(np.array([person]))
            found = integrate(alone, refit.population(4000), effects[[person]], 16_000, rng)
            held_out = found.log_likelihood[0]
            scores.loc[person, "elpd"] = logsumexp(held_out, b=1 / len(held_out))
            scores.loc[person, "integral_ess"] = found.pooled_ess[0]
            scores.loc[person, "refitted"] = True
            holds = found.pooled_ess[0] >= MIN_INTEGRAL_ESS
            scores.loc[person, "reliable"] = refit.converged and holds
    return scores


def psis(log_likelihood: NDArray) -> tuple[NDArray, NDArray]:
    """Each row's leave-one-out log density and Pareto k. ArviZ negates the input itself."""
    log_weights, pareto_k = array_stats.psislw(log_likelihood)
    return logsumexp(log_weights + log_likelihood, axis=1), pareto_k
