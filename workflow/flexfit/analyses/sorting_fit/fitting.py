"""Fitting one group from the table of simulations: the paper's search, and a posterior."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from scipy.special import softmax

from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.simulation import Draws

VARIANCE_FLOOR = 1 / 12  # that of rounding to a whole count; CC often has no variance at all
MISFIT_BELOW = 0.01
LEAST_EFFECTIVE_DRAWS = 100
IDENTIFIED_WITHIN = 0.5  # the share of its range that a parameter's interval may span

_TE, _PE, _NPE = (list(INDICES).index(name) for name in ("TE", "PE", "NPE"))


@dataclass(frozen=True)
class Sample:
    """A group's size, mean and SD for each of `INDICES`. The mean of an unknown index is NaN."""

    n: NDArray
    mean: NDArray
    sd: NDArray

    @classmethod
    def of(cls, scores: NDArray) -> Self:
        """Summarise session × index scores."""
        return cls(np.full(len(INDICES), len(scores)), scores.mean(0), scores.std(0, ddof=1))


@dataclass(frozen=True)
class Posterior:
    """A weight for each draw of the table, and how well the nearest of them fits."""

    weights: NDArray
    p_fit: float

    @property
    def effective_draws(self) -> float:
        return float(1 / (self.weights**2).sum())

    @property
    def fits(self) -> bool:
        return self.p_fit >= MISFIT_BELOW

    def resample(self, count: int, rng: np.random.Generator) -> NDArray:
        """Row numbers of the table, equally weighted."""
        return rng.choice(len(self.weights), count, p=self.weights)


def squared_errors(sample: Sample, draws: Draws) -> NDArray:
    """Each draw's mean squared error (eq. 5), with each index scaled by its range over draws."""
    spread = np.ptp(draws.means, axis=0)
    return np.nanmean(((draws.means - sample.mean) / np.where(spread > 0, spread, 1)) ** 2, axis=1)


def posterior(sample: Sample, draws: Draws) -> Posterior:
    """Weigh the draws by a synthetic likelihood of the group's means.

    The means scatter around a draw's by the group's own standard errors plus simulation error.
    Agents share their parameters and people do not, so SDs are never matched. Published SDs come
    without correlations, so those are the agents'. The tails are Student's: the SDs are estimates.
    """
    used = ~np.isnan(sample.mean)
    used[_TE] &= not (used[_PE] and used[_NPE])
    count, df = used.sum(), sample.n[used].min() - 1
    agents = draws.covariances[:, used][:, :, used] + VARIANCE_FLOOR * np.eye(count)
    standard_error = np.sqrt(np.maximum(sample.sd[used] ** 2, VARIANCE_FLOOR) / sample.n[used])
    scale = standard_error / np.sqrt(np.linalg.diagonal(agents))
    covariance = agents * (scale[:, :, None] * scale[:, None, :] + 1 / draws.sessions)
    distance, log_determinant = _mahalanobis(draws.means[:, used] - sample.mean[used], covariance)
    log_likelihood = -(log_determinant + (df + count) * np.log1p(distance / df)) / 2
    return Posterior(softmax(log_likelihood), float(stats.f.sf(distance.min() / count, count, df)))


def _mahalanobis(residuals: NDArray, covariances: NDArray) -> tuple[NDArray, NDArray]:
    """Each draw's squared distance, and the log determinant of its covariance."""
    factor = np.linalg.cholesky(covariances)
    whitened = np.empty_like(residuals)
    for row in range(residuals.shape[1]):
        known = (factor[:, row, :row] * whitened[:, :row]).sum(axis=1)
        whitened[:, row] = (residuals[:, row] - known) / factor[:, row, row]
    return (whitened**2).sum(axis=1), 2 * np.log(np.linalg.diagonal(factor)).sum(axis=1)


def group_samples(observed: pd.DataFrame) -> dict[str, Sample]:
    samples = {}
    for group, rows in observed.groupby("group", sort=False):
        known = rows.set_index("measure").reindex(list(INDICES))
        samples[group] = Sample(*known[["n", "mean", "sd"]].to_numpy(dtype=float).T)
    return samples
