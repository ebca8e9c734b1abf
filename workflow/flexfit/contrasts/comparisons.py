"""Every comparison that a design of groups and conditions asks for."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from flexfit.design import average_label, cell_contrasts


@dataclass(frozen=True)
class Comparison:
    """Weights over groups times weights over conditions."""

    name: str
    kind: str  # groups, strata, conditions or interaction
    condition: str
    groups: dict[str, float]
    conditions: dict[str, float]


def comparisons(
    groups: pd.DataFrame, contrast: dict[str, list[str]], conditions: pd.DataFrame
) -> list[Comparison]:
    """`groups` and `conditions` have a row per cell and a column per factor."""
    between = cell_contrasts(groups, contrast)
    within = cell_contrasts(conditions, {str(c): list(v.unique()) for c, v in conditions.items()})
    labels = list(conditions.index) or [""]
    settings: dict[str, dict[str, float]] = {label: {label: 1} for label in labels}
    equally = dict.fromkeys(labels, 1 / len(labels))
    average = {average_label(labels): equally} if len(labels) > 1 else settings

    found = [
        Comparison(b.name, "groups" if b.is_simple else "strata", name, dict(b.weights), weights)
        for b in between
        for name, weights in (average | settings if b.is_simple else average).items()
    ]
    for group, w in product(groups.index, within):
        name = f"{w.name} in {group}" if len(groups) > 1 else w.name
        found.append(Comparison(name, "conditions", w.name, {group: 1}, dict(w.weights)))
    found += [
        Comparison(
            f"({b.name}) × ({w.name})", "interaction", w.name, dict(b.weights), dict(w.weights)
        )
        for b, w in product(between, within)
        if b.is_simple
    ]
    return found
