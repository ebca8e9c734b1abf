"""REML for random intercepts of participants nested in sites, with Satterthwaite's df.

statsmodels' MixedLM has no Satterthwaite correction, which needs the REML criterion and the
coefficients' covariance as functions of the variances. Both follow from one small matrix for each
participant and one sum for each site, so time and memory are linear in the number of people.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, sparse, stats
from statsmodels.tools.numdiff import approx_fprime_cs, approx_hess_cs


class NotEstimable(Exception):
    """These data cannot support this model. The message says why, for the report."""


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

    def estimate(self, weights: np.ndarray) -> tuple[float, float, float]:
        """A combination's value, standard error and degrees of freedom."""
        variance = weights @ self.covariance @ weights
        slopes = self.covariance_slopes @ weights @ weights
        df = 2 * variance**2 / (slopes @ self.variance_covariance @ slopes)
        return weights @ self.coefficients, np.sqrt(variance), df

    def test(self, hypothesis: np.ndarray) -> dict[str, float]:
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
        p = stats.f.sf(statistic, len(df), pooled)
        return {"F": statistic, "df_effect": len(df), "df_error": pooled, "p": p}


class _Block(NamedTuple):
    """The participants who have the same number of rows."""

    columns: np.ndarray  # people × rows × (design, then values)
    shared: np.ndarray  # patterns × rows × rows × components: whether two rows share an effect
    pattern: np.ndarray  # of each person
    sites: sparse.csr_array  # sites × people


class _Criterion:
    """−2 × the restricted log-likelihood, up to a constant, as a function of the variances.

    They are ordered: site, a participant's effect for each column of `levels`, residual. Every
    step accepts complex variances, because derivatives are taken by complex steps.
    """

    def __init__(
        self, columns: np.ndarray, participant: np.ndarray, site: np.ndarray, levels: np.ndarray
    ) -> None:
        self.df = len(columns) - (columns.shape[1] - 1)
        self.n_variances = levels.shape[1] + 2
        self.blocks = []
        sites = sparse.csr_array((np.ones(len(site)), (site, np.arange(len(site)))))
        order = np.lexsort([*levels.T, participant])
        sizes = np.bincount(participant)[participant[order]]
        for size in np.unique(sizes):
            rows = order[sizes == size].reshape(-1, size)
            patterns, pattern = np.unique(levels[rows], axis=0, return_inverse=True)
            own = np.broadcast_to(np.arange(size)[:, None], (len(patterns), size, 1))
            patterns = np.concatenate([patterns, own], axis=-1)
            shared = patterns[:, :, None] == patterns[:, None]
            self.blocks.append(_Block(columns[rows], shared, pattern.ravel(), sites[:, rows[:, 0]]))

    def solve(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray, complex, complex]:
        """Coefficients, their covariance, the weighted squared error and the log-determinants."""
        sums = zip(*(_weigh(block, variances[1:]) for block in self.blocks), strict=True)
        products, totals, precision, log_determinants = (np.sum(parts, axis=0) for parts in sums)
        # A site's intercept is a rank-one update (Sherman and Morrison).
        inflation = 1 + variances[0] * precision
        products = products - totals.T * variances[0] / inflation @ totals
        covariance = np.linalg.inv(products[:-1, :-1])
        coefficients = covariance @ products[:-1, -1]
        log_determinants += np.log(inflation).sum() + _log_determinant(products[:-1, :-1])
        error = products[-1, -1] - products[-1, :-1] @ coefficients
        return coefficients, covariance, error, log_determinants

    def __call__(self, variances: np.ndarray) -> complex:
        *_, error, log_determinants = self.solve(variances)
        return log_determinants + error

    def minimise(self, free: np.ndarray) -> np.ndarray:
        """The variances at the optimum, with the residual's scale profiled out."""
        identity = np.eye(self.n_variances)

        def ratios(point: np.ndarray) -> np.ndarray:
            # Linear near zero, so that the bound is reached exactly, and logarithmic above.
            return np.expm1(point) @ identity[free] / 100 + identity[-1]

        def profile(point: np.ndarray) -> complex:
            *_, error, log_determinants = self.solve(ratios(point))
            return log_determinants + self.df * np.log(error / self.df)

        best = np.zeros(0)
        if len(free):
            grid = np.array(list(product([0.0, 1, 2, 4, 6, 9], repeat=min(len(free), 2))))
            starts = grid[:, np.minimum(np.arange(len(free)), 1)]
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
    values: np.ndarray,
    design: np.ndarray,
    participant: np.ndarray,
    site: np.ndarray,
    repeated: Mapping[str, np.ndarray],
) -> MixedFit:
    """Fit `values` ~ `design` + (1 | site) + (1 | participant), given labels for each row.

    Each term in `repeated`, given as level numbers, adds (1 | participant:term). An intercept that
    the data cannot identify (one site; one row a person) is left out.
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

    levels = np.column_stack([np.zeros(len(values), dtype=int), *repeated.values()])
    names = ["site", "participant", *(f"participant × {term}" for term in repeated), "residual"]
    units = [site, *(pd.factorize(participant * (t.max() + 1) + t)[0] for t in levels.T)]
    free = _identified(columns, units)
    criterion = _Criterion(columns, participant, site, levels)
    variances = criterion.minimise(free)
    coefficients, covariance, *_ = criterion.solve(variances)

    # A variance at zero adds no uncertainty, as in lmerTest. The others are differentiated in
    # units of their own size, so that one step length suits them all.
    axes = np.diag(np.maximum(variances, 1e-3 * variances[-1]))[variances > 0]
    curvature = approx_hess_cs(
        np.zeros(len(axes)), lambda step: criterion(variances + step @ axes), epsilon=1e-4
    )
    if np.linalg.eigvalsh(curvature).min() <= 0:
        raise NotEstimable("the data do not determine the variances of the random intercepts")
    slopes = np.array([criterion.solve(variances + 1e-20j * a)[1].imag / 1e-20 for a in axes])
    return MixedFit(
        coefficients=least_squares + scale * coefficients,
        covariance=scale**2 * covariance,
        variances={names[i]: float(scale**2 * variances[i]) for i in [*free, -1]},
        covariance_slopes=scale**2 * slopes,
        variance_covariance=2 * np.linalg.inv(curvature),
    )


def _identified(columns: np.ndarray, units: list[np.ndarray]) -> np.ndarray:
    """Which intercepts have degrees of freedom both between their units and within them."""
    n_rows, rank = len(columns), columns.shape[1] - 1
    site, person, *terms = ranks = [_joint_rank(columns[:, :-1], codes) for codes in units]
    if person == rank and units[1].max() + 1 < n_rows:
        raise NotEstimable("there are too few people for the terms of the model")
    free = np.flatnonzero(
        [rank < site < person, rank < person < n_rows, *(person < t < n_rows for t in terms)]
    )
    for i in free:
        if _joint_rank(columns, units[i]) == ranks[i]:
            unit = "people" if i else "sites"
            raise NotEstimable(f"the measure does not vary within {unit}, beyond the model's terms")
    return free


def _weigh(block: _Block, variances: np.ndarray) -> tuple[np.ndarray, ...]:
    """For people's covariance V and columns A: A'V⁻¹A, each site's 1'V⁻¹A and 1'V⁻¹1, log|V|."""
    covariance = block.shared @ variances
    precision = np.linalg.inv(covariance)[block.pattern]
    weighted = precision @ block.columns
    return (
        np.tensordot(block.columns, weighted, axes=([0, 1], [0, 1])),
        block.sites @ weighted.sum(axis=1),
        block.sites @ precision.sum(axis=(1, 2)),
        _log_determinant(covariance)[block.pattern].sum(),
    )


def _log_determinant(matrices: np.ndarray) -> np.ndarray:
    phase, magnitude = np.linalg.slogdet(matrices)
    return magnitude + np.log(phase)


def _joint_rank(columns: np.ndarray, codes: np.ndarray) -> int:
    """The rank of `columns` beside an indicator for each code, without building those."""
    deviations = columns - pd.DataFrame(columns).groupby(codes).transform("mean")
    return int(codes.max() + 1 + np.linalg.matrix_rank(deviations, tol=1e-5))
