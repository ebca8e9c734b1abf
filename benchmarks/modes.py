"""python -m benchmarks.modes [SET [MODEL]]: whether a fit has missed a participant's mode.

Given the population's posterior mean, each person's likelihood is integrated twice: around the
chains' draws, and over even points that know nothing of them. A missed mode would put the second
far above the first.
"""

import sys

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import qmc

from benchmarks.sampling.cohorts import public_trials
from flexfit.config.models import Sampling
from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.integral import Integrand
from flexfit.inference.posterior import Posterior
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import load_model

POINTS, BATCHES, WIDER = 2**18, 64, 1.3  # the points spread more widely than the population


def gaps(fit: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """For each person, the even points' log integral less the fit's, and their ESS."""
    hierarchy, rng, drawn = fit.hierarchy, np.random.default_rng(1), fit.population()
    centre = hierarchy.unpack(hierarchy.pack(drawn).mean(axis=0, keepdims=True))
    z = WIDER * qmc.MultivariateNormalQMC(np.zeros(hierarchy.n_effects), rng=rng).random(POINTS)
    log_weights = np.hstack(
        [
            hierarchy.log_likelihood(centre.means(hierarchy.covariates)[0, :, None] + some)
            for some in np.split(z @ centre.factor[0].T, BATCHES)
        ]
    )
    log_weights += np.vecdot(z, z) * (WIDER**-2 - 1) / 2 + hierarchy.n_effects * np.log(WIDER)
    ours = [
        Integrand(hierarchy, person, drawn, own.astype(float), rng).integrate(centre)
        for person, own in enumerate(fit.effects())
    ]
    even = logsumexp(log_weights, axis=1, b=1 / POINTS)
    ess = 1 / np.square(softmax(log_weights, axis=1)).sum(axis=1)
    return even - [each.log_likelihood[0] for each in ours], ess


def main(name: str = "dezfouli2019", model: str = "ewa") -> None:
    for group, rows in public_trials(name).groupby("group"):
        trials = Trials.from_frame(rows)
        hierarchy = Hierarchy(load_model(model), trials, np.zeros((len(trials.participants), 0)))
        fit = fit_hierarchy(hierarchy, Sampling(), 1)
        gap, ess = gaps(fit)
        print(
            f"{group}: gaps from {gap.min():.2f} to {gap.max():.2f}, least ESS {ess.min():.0f}, "
            f"{fit.tree.attrs['divided_participants']} of {len(gap)} people with several modes",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
