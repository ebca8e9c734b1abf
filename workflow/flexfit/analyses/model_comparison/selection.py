"""Random-effects model selection (Stephan et al. 2009; Rigoux et al. 2014)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, special


@dataclass(frozen=True)
class Selection:
    """The posterior over how often each model occurs in the population."""

    counts: np.ndarray
    """Parameters of the Dirichlet posterior, from prior counts of 1."""
    exceedance: np.ndarray
    """Probability that each model is the most frequent."""
    omnibus_risk: float
    """Probability that all models are equally frequent."""
    probabilities: np.ndarray
    """Probability that each participant (row) used each model (column)."""

    @property
    def frequencies(self) -> np.ndarray:
        return self.counts / self.counts.sum()

    @property
    def protected_exceedance(self) -> np.ndarray:
        return self.exceedance * (1 - self.omnibus_risk) + self.omnibus_risk / len(self.counts)


def select_models(log_evidence: ArrayLike) -> Selection:
    """The variational posterior, given log evidences [participants × models]."""
    evidence = np.asarray(log_evidence, dtype=float)
    if evidence.ndim != 2 or not evidence.size or not np.isfinite(evidence).all():
        raise ValueError("Log evidences must be a finite array of participants × models.")
    evidence = evidence - evidence.max(axis=1, keepdims=True)
    n_models = evidence.shape[1]

    counts, change = np.ones(n_models), np.inf
    while change > 1e-12 * len(evidence):  # coordinate ascent on a bounded free energy
        probabilities = special.softmax(evidence + special.digamma(counts), axis=1)
        updated = 1 + probabilities.sum(axis=0)
        counts, change = updated, np.abs(updated - counts).max()

    # At the fixed point, the terms in the expected log frequencies cancel.
    free_energy = (
        (probabilities * evidence + special.entr(probabilities)).sum()
        + special.gammaln(counts).sum()
        - special.gammaln(counts.sum())
        + special.gammaln(n_models)
    )
    null_evidence = special.logsumexp(evidence, axis=1, b=1 / n_models).sum()
    risk = float(special.expit(null_evidence - free_energy))
    return Selection(counts, _exceedance(counts), risk, probabilities)


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """A Dirichlet is a set of gamma variables over their sum, so ask which gamma is largest."""
    rivals = ~np.eye(len(counts), dtype=bool)

    def density(x: float) -> np.ndarray:
        own = np.exp(special.xlogy(counts - 1, x) - x - special.gammaln(counts))
        return own * np.where(rivals, special.gammainc(counts, x), 1).prod(axis=1)

    # The largest lies within the range of the gamma with the highest count, however narrow.
    low, high = special.gammaincinv(counts.max(), [1e-14, 1 - 1e-14])
    probabilities = integrate.quad_vec(density, low, high, epsabs=1e-11)[0]
    return probabilities / probabilities.sum()
