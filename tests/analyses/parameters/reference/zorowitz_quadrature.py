"""R-P's population means for zorowitz2023's attentive group, with no Markov chain and no flexfit.

python zorowitz_quadrature.py FOLDER

Each person's parameters are summed over a grid, so no mode can be missed. The six parameters of the
population are then importance sampled around their peak.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, stats
from scipy.special import ndtr, softmax

RATES, BETAS = np.arange(-6, 7, 0.2), np.arange(-3, 2, 0.08)  # on the probit scale
AXES = RATES, RATES, BETAS


def likelihood(trials):
    """As (eta_rew, eta_pun, beta), with a maximum of 1."""
    rates = np.float32(np.meshgrid(ndtr(RATES), ndtr(RATES), indexing="ij"))[..., None]
    beta = np.float32(10 * ndtr(BETAS))
    values, total = np.zeros((3, *rates[0].shape), np.float32), 0
    for choice, won in zip(trials["choice"].astype(int), trials["outcome"] > 0, strict=True):
        total -= np.log(np.exp(beta * (values - values[choice])).sum(axis=0))
        values[choice] += rates[1 - won] * (2 * won - 1 - values[choice])
    return np.exp(np.float64(total - total.max()))


def log_posterior(point, grids):
    mu, sigma = point[:3], np.exp(point[3:])
    for axis, centre, spread in reversed(list(zip(AXES, mu, sigma, strict=True))):
        grids = grids.reshape(-1, len(axis)) @ softmax(-0.5 * ((axis - centre) / spread) ** 2)
    return np.log(grids).sum() - (mu @ mu + sigma @ sigma) / 2 + point[3:].sum()


def main(folder):
    people = pd.read_csv(folder / "participants.csv").query("attention == 'attentive'")
    trials = pd.read_csv(folder / "data.csv").merge(people[["subject"]]).sort_values("trial")
    grids = np.array(
        [likelihood(own.dropna(subset="choice")) for _, own in trials.groupby("subject")]
    )
    peak = optimize.minimize(lambda x: -log_posterior(x, grids), np.zeros(6), tol=0.01)
    proposal = stats.multivariate_t(peak.x, peak.hess_inv, df=8, seed=1)
    points = proposal.rvs(1000)
    weights = softmax([log_posterior(x, grids) for x in points] - proposal.logpdf(points))
    means = [1, 1, 10] * ndtr(points[:, :3] / np.sqrt(1 + np.exp(2 * points[:, 3:])))
    print(len(grids), "people; effective draws:", round(1 / (weights @ weights)))
    print("eta_rew, eta_pun, beta:", (centre := weights @ means).round(4))
    print("Their SDs:", np.sqrt(weights @ (means - centre) ** 2).round(4))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
