"""Tests of whether independent samples differ."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.stats.oneway import anova_oneway
from statsmodels.stats.weightstats import CompareMeans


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
    means = CompareMeans.from_data(a, b)
    t, p, df = means.ttest_ind(usevar="unequal")
    low, high = means.tconfint_diff(usevar="unequal")
    difference = a.mean() - b.mean()
    pooled = np.average([a.var(ddof=1), b.var(ddof=1)], weights=[len(a) - 1, len(b) - 1])
    return Welch(*map(float, (difference, low, high, t, df, p, difference / math.sqrt(pooled))))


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
