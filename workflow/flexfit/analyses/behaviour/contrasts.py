"""How behaviour differs between groups and conditions, for the comparisons of the design."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from flexfit.analyses.analysis import Analysis
from flexfit.analyses.claims import RISK
from flexfit.analyses.design import Comparison
from flexfit.analyses.differences import varies
from flexfit.analyses.factors import chosen_measures
from flexfit.tables import NO_TABLE

FEWEST = 3  # people in a group who have the measure


def contrast_table(analysis: Analysis) -> pd.DataFrame:
    """A t test for each comparison and measure.

    A difference `holds` if its interval excludes zero after Bonferroni's correction for all rows.
    """
    behaviour, rows = analysis.measured.behaviour, []
    cells = behaviour.assign(condition=behaviour.get("condition", ""))
    wide = {
        measure: cells.pivot(index=["group", "participant"], columns="condition", values=measure)
        for measure in chosen_measures(behaviour, [])
    }
    for c, measure in product(analysis.comparisons, wide):
        if test := _test(wide[measure], c):
            labels = {"contrast": c.name, "condition": c.condition, "kind": c.kind}
            rows.append(labels | {"measure": measure} | test)
    if not rows:
        return NO_TABLE
    table = pd.DataFrame(rows)
    mean, se, t = table["mean"], table["se"], stats.t(table["df"])
    for name, risk in {"ci": 0.05, "simultaneous": RISK["behaviour"] / len(table)}.items():
        margin = se * t.isf(risk / 2)
        table[f"{name}_low"], table[f"{name}_high"] = mean - margin, mean + margin
    return table.assign(p=2 * t.sf(abs(mean / se)), holds=abs(mean) > margin)


def _test(values: pd.DataFrame, comparison: Comparison) -> dict[str, float]:
    """`values` has a row per group and participant, and a column per condition."""
    weights = pd.Series(comparison.conditions)
    complete = values.reindex(columns=weights.index).dropna().astype(float)
    group = complete.index.get_level_values("group")
    cells = [complete[group == name].to_numpy() for name in comparison.groups]
    scores = [cell @ weights.to_numpy() for cell in cells]
    n = np.array([len(cell) for cell in cells])
    if n.min() < FEWEST or not any(map(varies, scores)):
        return {}
    signs = np.array(list(comparison.groups.values()))
    mean = signs @ [score.mean() for score in scores]
    variances = np.array([score.var(ddof=1) for score in scores])
    parts = signs**2 * variances / n
    # Shares near 0 or 1 are skewed. A small group that happens to lack the long tail then has both
    # an extreme mean and a small variance, so Welch's standard error is floored by the pooled one.
    pooled = np.average(variances, weights=n - 1) * (signs**2 / n).sum()
    spread = np.average([cell.var(axis=0, ddof=1).mean() for cell in cells], weights=n - 1)
    return {
        "n": n.sum(),
        "mean": mean,
        "se": np.sqrt(max(parts.sum(), pooled)),
        "df": parts.sum() ** 2 / (parts**2 / (n - 1)).sum(),  # Satterthwaite
        "effect_size": mean / np.sqrt(spread),
    }
