"""REML for random intercepts of participants nested in sites, with Satterthwaite's df.

statsmodels' MixedLM has no Satterthwaite correction, which needs the REML criterion and the
coefficients' covariance as functions of the variances. With nested intercepts both follow from
participants' means, so nothing here grows faster than the number of rows.
"""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, sparse, stats
from statsmodels.tools.numdiff import approx_fprime_cs, approx_hess_cs

COMPONENTS = ("site", "participant", "residual")


class NotEstimable(Exception):
    """These data cannot support this model. The message says why, for the report."""


class Estimate(NamedTuple):
    value: float
    se: float
    df: float


class FTest(NamedTuple):
    F: float
    df_effect: int
    df_error: float
    p: float


@dataclass(frozen=True)
class MixedFit:
    """A fitted model, and inference on linear combinations of its coefficients."""

    coefficients: np.ndarray
    covariance: np.ndarray
    variances: dict[str, float]
    """By component; one that the design cannot identify is absent."""
    covariance_slopes: np.ndarray
    """Derivatives of `covariance` in each positive variance [variances × p × p]."""
    variance_covariance: np.ndarray
    """Asymptotic covariance of those variances."""

    def estimate(self, weights: np.ndarray) -> Estimate:
        variance = weights @ self.covariance @ weights
        slopes = self.covariance_slopes @ weights @ weights
        df = 2 * variance**2 / (slopes @ self.variance_covariance @ slopes)
        return Estimate(float(weights @ self.coefficients), float(np.sqrt(variance)), float(df))

    def test(self, hypothesis: np.ndarray) -> FTest:
        """That every row's combination is zero, pooling the df of independent directions."""
        _, directions = np.linalg.eigh(hypothesis @ self.covariance @ hypothesis.T)
        value, se, df = np.array([self.estimate(row) for row in directions.T @ hypothesis]).T
        statistic = float(np.mean((value / se) ** 2))
        if np.ptp(df) < 1e-8:
            pooled = float(df.mean())
        elif df.min() <= 2:  # F has no mean to match; lmerTest takes 2 as well
            pooled = 2.0
        else:
            pooled = float(2 + 1 / np.mean(1 / (df - 2)))
        return FTest(statistic, len(df), pooled, float(stats.f.sf(statistic, len(df), pooled)))


class _Criterion:
    """−2 × the restricted log-likelihood, up to a constant, at variances ordered as COMPONENTS.

    Every step accepts complex variances, because derivatives are taken by complex steps.
    """

    def __init__(self, columns: np.ndarray, participant: np.ndarray, site: np.ndarray) -> None:
        self.sizes = np.bincount(participant)
        self.means = _means(columns, participant)
        deviations = columns - self.means[participant]
        self.within = deviations.T @ deviations
        self.sites = _membership(site[np.unique(participant, return_index=True)[1]])
        self.df = len(columns) - (columns.shape[1] - 1)

    def solve(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray, complex, complex]:
        """Coefficients, their covariance, the weighted squared error and the log-determinants."""
        site, participant, residual = variances
        precision = 1 / (participant + residual / self.sizes)  # of each participant's mean
        weighted = self.means * precision[:, None]
        totals, inflation = self.sites @ weighted, 1 + site * (self.sites @ precision)
        products = (
            self.within / residual + self.means.T @ weighted - totals.T * site / inflation @ totals
        )
        covariance = np.linalg.inv(products[:-1, :-1])
        coefficients = covariance @ products[:-1, -1]
        phase, magnitude = np.linalg.slogdet(products[:-1, :-1])
        log_determinants = (
            (self.sizes - 1).sum() * np.log(residual)
            - np.log(precision).sum()
            + np.log(inflation).sum()
            + magnitude
            + np.log(phase)
        )
        error = products[-1, -1] - products[-1, :-1] @ coefficients
        return coefficients, covariance, error, log_determinants

    def __call__(self, variances: np.ndarray) -> complex:
        *_, error, log_determinants = self.solve(variances)
        return log_determinants + error

    def minimise(self, free: np.ndarray) -> np.ndarray:
        """The variances at the optimum, with the residual's scale profiled out."""
        placement = np.eye(3)[:, free]

        def ratios(point: np.ndarray) -> np.ndarray:
            # Linear near zero, so that the bound is reached exactly, and logarithmic above.
            return placement @ np.expm1(point) / 100 + [0, 0, 1]

        def profile(point: np.ndarray) -> complex:
            *_, error, log_determinants = self.solve(ratios(point))
            return log_determinants + self.df * np.log(error / self.df)

        best = np.zeros(0)
        if len(free):
            starts = np.array(list(product([0.0, 1, 2, 4, 6, 9], repeat=len(free))))
            best = optimize.minimize(
                profile,
                min(starts, key=lambda start: profile(start).real),
                jac=lambda point: approx_fprime_cs(point, profile).ravel(),
                method="L-BFGS-B",
                bounds=[(0, 30)] * len(free),
                options={"ftol": 1e-14, "gtol": 1e-8},
            ).x
        return ratios(best) * self.solve(ratios(best))[2] / self.df


def fit_reml(
    values: np.ndarray, design: np.ndarray, participant: np.ndarray, site: np.ndarray
) -> MixedFit:
    """Fit `values` ~ `design` + (1 | site) + (1 | participant), given labels for each row.

    An intercept that the data cannot identify (one site; one row a person) is left out.
    """
    participant, site = pd.factorize(participant)[0], pd.factorize(site)[0]
    least_squares, _, rank, _ = np.linalg.lstsq(design, values)
    if rank < design.shape[1]:
        raise NotEstimable("a confound cannot be told apart from the factors or another confound")
    # Residuals of unit size keep the cross-products accurate, whatever the measure's units.
    residuals = values - design @ least_squares
    scale = residuals.std()
    if scale <= 1e-12 * np.abs(values).max():
        raise NotEstimable("the measure does not vary within the cells of the design")
    columns = np.column_stack([design, residuals / scale])

    site_rank, participant_rank = _joint_rank(design, site), _joint_rank(design, participant)
    identified = np.array(
        [rank < site_rank < participant_rank, rank < participant_rank < len(values), True]
    )
    if participant_rank == rank < len(values) > participant.max() + 1:
        raise NotEstimable("there are too few people for the terms of the model")
    if identified[1] and _joint_rank(columns, participant) == participant_rank:
        raise NotEstimable("the measure does not vary within people, beyond the fixed effects")
    if identified[0] and _joint_rank(columns, site) == site_rank:
        raise NotEstimable("the measure does not vary within sites, beyond the fixed effects")

    criterion = _Criterion(columns, participant, site)
    variances = criterion.minimise(np.flatnonzero(identified[:2]))
    coefficients, covariance, *_ = criterion.solve(variances)

    # A variance at zero adds no uncertainty, as in lmerTest. The others are differentiated in
    # units of their own size, so that one step length suits them all.
    units = np.diag(np.maximum(variances, 1e-3 * variances[-1]))[variances > 0]
    curvature = approx_hess_cs(
        np.zeros(len(units)), lambda step: criterion(variances + step @ units), epsilon=1e-5
    )
    if np.linalg.eigvalsh(curvature).min() <= 0:
        raise NotEstimable("the data do not determine the variances of the random intercepts")
    slopes = np.array([criterion.solve(variances + 1e-20j * u)[1].imag / 1e-20 for u in units])
    return MixedFit(
        coefficients=least_squares + scale * coefficients,
        covariance=scale**2 * covariance,
        variances={
            COMPONENTS[i]: float(scale**2 * variances[i]) for i in np.flatnonzero(identified)
        },
        covariance_slopes=scale**2 * slopes,
        variance_covariance=2 * np.linalg.inv(curvature),
    )


def _membership(codes: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _means(columns: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return _membership(codes) @ columns / np.bincount(codes)[:, None]


def _joint_rank(columns: np.ndarray, codes: np.ndarray) -> int:
    """The rank of `columns` beside an indicator for each code, without building those."""
    deviations = columns - _means(columns, codes)[codes]
    return int(codes.max() + 1 + np.linalg.matrix_rank(deviations, tol=1e-5))
