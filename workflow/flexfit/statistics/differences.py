"""Tests of whether independent samples differ."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.oneway import anova_oneway


class Welch(NamedTuple):
    """Welch's t test of first minus second, with a 95% interval and Cohen's d (pooled SD)."""

    difference: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    t: float = math.nan
    df: float = math.nan
    p: float = math.nan
    d: float = math.nan


def varies(values: np.ndarray) -> bool:
    """Whether values differ by more than rounding error."""
    return len(values) > 1 and bool(np.ptp(values) > 1e-12 * np.abs(values).max())


def welch(first: ArrayLike, second: ArrayLike) -> Welch:
    """Missing values are dropped. Without two values a side and some spread, all is NaN."""
    a, b = (x[~np.isnan(x)] for x in (np.asarray(first, float), np.asarray(second, float)))
    if min(len(a), len(b)) < 2 or not (varies(a) or varies(b)):
        return Welch()
    n, variance = np.array([len(a), len(b)]), np.array([a.var(ddof=1), b.var(ddof=1)])
    difference, se = a.mean() - b.mean(), math.sqrt((variance / n).sum())
    df = se**4 / ((variance / n) ** 2 / (n - 1)).sum()
    margin, t = se * stats.t.ppf(0.975, df), difference / se
    d = difference / math.sqrt(np.average(variance, weights=n - 1))
    p = 2 * stats.t.sf(abs(t), df)
    return Welch(*map(float, (difference, difference - margin, difference + margin, t, df, p, d)))


def compare_means(samples: list[np.ndarray]) -> dict[str, str | float]:
    """Welch's t test of two samples, or his ANOVA of more."""
    if len(samples) == 2 and any(map(varies, samples)):
        two = welch(*samples)
        return {"test": "Welch t", "statistic": two.t, "df": two.df, "p": two.p, "d": two.d}
    if not all(map(varies, samples)):
        return {"test": "none: no spread within a group"}
    many = anova_oneway(samples, use_var="unequal")
    return {
        "test": "Welch F",
        "statistic": many.statistic,
        "df_effect": many.df_num,
        "df": many.df_denom,
        "p": many.pvalue,
    }


def compare_counts(counts: np.ndarray) -> dict[str, str | float]:
    """Pearson's χ² of a table with no empty margin; Fisher's test if under 5 are expected."""
    if min(counts.shape) < 2:
        return {"test": "none: everyone is in one category"}
    pearson = stats.chi2_contingency(counts, correction=False)
    if pearson.expected_freq.min() >= 5:
        return {
            "test": "chi-squared",
            "statistic": pearson.statistic,
            "df": pearson.dof,
            "p": pearson.pvalue,
        }
    if counts.shape == (2, 2):
        return {"test": "Fisher", "p": stats.fisher_exact(counts).pvalue}
    method = stats.MonteCarloMethod(n_resamples=9999, batch=1000, rng=np.random.default_rng(0))
    return {"test": "Fisher (Monte Carlo)", "p": stats.fisher_exact(counts, method=method).pvalue}
