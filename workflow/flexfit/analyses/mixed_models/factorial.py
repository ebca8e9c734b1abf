"""A factorial mixed model: Type III tests, marginal means and Tukey's comparisons.

The model has a coefficient for each cell and is built from arrays, so no label is ever parsed as
part of a formula.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import stats

from flexfit.analyses.mixed_models.reml import MixedFit, NotEstimable, fit_reml


@dataclass(frozen=True)
class Factorial:
    """A fitted model whose coefficients are the cells' means, then the confounds' effects."""

    fit: MixedFit
    names: list[str]
    levels: list[list[str]]
    confounds: list[tuple[str, int]]
    """Each confound's name and number of coefficients."""

    def tests(self) -> pd.DataFrame:
        """Type III F tests of every main effect and interaction, then of each confound."""
        hypotheses = []
        for term in self._terms(range(1, len(self.names) + 1)):
            # Differences from the first level are lmerTest's basis, on which the df depend.
            parts = {i: (eye := np.eye(len(self.levels[i])))[1:] - eye[0] for i in term}
            hypotheses.append((self._name(term), self._weights(parts)))
        identity, start = np.eye(len(self.fit.coefficients)), math.prod(map(len, self.levels))
        for name, width in self.confounds:
            hypotheses.append((name, identity[start : start + width]))
            start += width
        return pd.DataFrame({"term": name} | self.fit.test(h) for name, h in hypotheses)

    def means(self) -> pd.DataFrame:
        """Marginal means with 95% intervals for each factor, each pair of them, and each cell."""
        rows = []
        for term in self._terms(sorted({1, 2, len(self.names)} - {0})):
            for cell in product(*(range(len(self.levels[i])) for i in term)):
                at = dict(zip(term, cell, strict=True))
                mean, se, df = self.fit.estimate(self._mean(at))
                margin = se * stats.t.ppf(0.975, df)
                level = "/".join(self.levels[i][j] for i, j in at.items())
                rows.append((self._name(term), level, mean, se, df, mean - margin, mean + margin))
        return pd.DataFrame(
            rows, columns=["term", "level", "mean", "se", "df", "ci_low", "ci_high"]
        )

    def comparisons(self) -> pd.DataFrame:
        """Each factor's pairs of levels, overall and within each level of each other factor."""
        total_sd = math.sqrt(sum(self.fit.variances.values()))
        rows = []
        for i, levels in enumerate(self.levels):
            settings: list[tuple[str, dict[int, int]]] = [("overall", {})]
            settings += [
                (f"{self.names[other]} = {label}", {other: j})
                for other, labels in enumerate(self.levels)
                for j, label in enumerate(labels)
                if other != i
            ]
            for (within, at), (a, b) in product(settings, combinations(range(len(levels)), 2)):
                weights = self._mean(at | {i: a}) - self._mean(at | {i: b})
                difference, se, df = self.fit.estimate(weights)
                rows.append(
                    {
                        "factor": self.names[i],
                        "within": within,
                        "contrast": f"{levels[a]} − {levels[b]}",
                        "difference": difference,
                        "se": se,
                        "df": df,
                        "t": difference / se,
                        "p_tukey": tukey_p(difference / se, len(levels), df),
                        "d": difference / total_sd,
                    }
                )
        return pd.DataFrame(rows)

    def _terms(self, sizes: Sequence[int]) -> list[tuple[int, ...]]:
        return [term for size in sizes for term in combinations(range(len(self.names)), size)]

    def _name(self, term: tuple[int, ...]) -> str:
        return " × ".join(self.names[i] for i in term)

    def _mean(self, at: dict[int, int]) -> np.ndarray:
        return self._weights({i: np.eye(len(self.levels[i]))[[j]] for i, j in at.items()})[0]

    def _weights(self, parts: dict[int, np.ndarray]) -> np.ndarray:
        """Weights on the coefficients, averaging evenly over the factors that `parts` omits."""
        sizes = map(len, self.levels)
        cells = reduce(np.kron, [parts.get(i, np.full((1, n), 1 / n)) for i, n in enumerate(sizes)])
        return np.pad(cells, [(0, 0), (0, len(self.fit.coefficients) - cells.shape[1])])


def fit_factorial(
    values: pd.Series,
    factors: Sequence[pd.Series],
    confounds: Sequence[pd.Series] = (),
    site: pd.Series | None = None,
) -> Factorial:
    """Fit `values`, indexed by participant, on complete rows that all the series share in order.

    Factors are crossed, and their levels follow a categorical's order. Confounds are additive: a
    number is centred at its mean, and a label's levels are weighted evenly, as in emmeans.
    """
    crossed = [f for f in map(_categorical, factors) if len(f.cat.categories) > 1]
    levels = [list(factor.cat.categories) for factor in crossed]
    names = [str(factor.name) for factor in crossed]
    names = [f"{name} ({i + 1})" if name in names[:i] else name for i, name in enumerate(names)]
    cell = _cells(crossed, len(values))
    filled = set(cell)
    for index, labels in enumerate(product(*levels)):
        if index not in filled:
            raise NotEstimable(f"nobody has a value in the cell {'/'.join(labels)}")
    # People differ in the effect of each repeated factor. Without these terms, the values that
    # share a level would count as independent evidence. The term of all factors is the residual.
    people = values.index.to_numpy()
    within = [i for i, f in enumerate(crossed) if f.cat.codes.groupby(people).nunique().max() > 1]
    repeated = {
        " × ".join(names[i] for i in term): _cells([crossed[i] for i in term], len(values))
        for size in range(1, len(within))
        for term in combinations(within, size)
    }
    effects = [_effect_columns(confound) for confound in confounds]
    fit = fit_reml(
        values.to_numpy(dtype=float),
        np.hstack([np.eye(len(filled))[cell], *effects]),
        people,
        np.zeros(len(values)) if site is None else site.to_numpy(),
        repeated,
    )
    widths = [(str(c.name), e.shape[1]) for c, e in zip(confounds, effects, strict=True)]
    return Factorial(fit, names, levels, widths)


def tukey_p(t: float, n_levels: int, df: float) -> float:
    """The p value of one pairwise difference, adjusted for all pairs of `n_levels` means."""
    unadjusted = 2 * stats.t.sf(abs(t), df)
    bonferroni = unadjusted * math.comb(n_levels, 2)
    # SciPy's integral is only rounding error in the far tail, where this bound is close.
    if n_levels == 2 or bonferroni < 1e-8:
        return float(bonferroni)
    adjusted = stats.studentized_range.sf(abs(t) * math.sqrt(2), n_levels, df)
    return float(np.clip(adjusted, unadjusted, bonferroni))


def _cells(factors: list[pd.Series], n_rows: int) -> np.ndarray:
    cell = np.zeros(n_rows, dtype=int)
    for factor in factors:
        cell = cell * len(factor.cat.categories) + factor.cat.codes.to_numpy()
    return cell


def _categorical(labels: pd.Series) -> pd.Series:
    return labels.astype("category").cat.remove_unused_categories()


def _effect_columns(confound: pd.Series) -> np.ndarray:
    if confound.nunique() < 2:
        raise NotEstimable(f"the confound {confound.name} is the same for everyone")
    if pd.api.types.is_numeric_dtype(confound):
        return stats.zscore(confound.to_numpy(dtype=float))[:, None]
    codes = _categorical(confound).cat.codes.to_numpy()
    indicators = codes[:, None] == np.arange(1, int(codes.max()) + 1)
    return indicators - 1 / (indicators.shape[1] + 1)
