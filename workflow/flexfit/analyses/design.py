"""Which groups and conditions of a study's design are contrasted with which."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations, product

import pandas as pd


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of cells (groups or conditions): a difference, or a difference of two."""

    name: str
    weights: dict[str, int]

    @property
    def is_simple(self) -> bool:
        return len(self.weights) == 2


def strata(cells: pd.DataFrame, factor: str) -> dict[str, dict[str, str]]:
    """For each combination of the other factors, the cell at each level of this one."""
    found: dict[str, dict[str, str]] = {}
    for label, cell in cells.iterrows():
        found.setdefault("/".join(cell.drop(factor)), {})[cell[factor]] = str(label)
    return found


def cell_contrasts(cells: pd.DataFrame, compare: dict[str, list[str]]) -> list[Contrast]:
    """Each pair of levels in `compare` within each stratum, then those differences' differences.

    `cells` has a row per cell, indexed by its label, and a column per factor. A stratum that
    lacks either level is passed over.
    """
    contrasts = []
    for factor, levels in compare.items():
        elsewhere = {level for other in compare if other != factor for level in compare[other]}
        prefix = "" if elsewhere.isdisjoint(levels) else f"{factor} "
        for first, second in combinations(levels, 2):
            pair = f"{prefix}{first} − {second}"
            within = {
                stratum: {labels[first]: 1, labels[second]: -1}
                for stratum, labels in strata(cells, factor).items()
                if first in labels and second in labels
            }
            for stratum, weights in within.items():
                name = f"{pair} in {stratum}" if len(cells.columns) > 1 else pair
                contrasts.append(Contrast(name, weights))
            for here, there in combinations(within, 2):
                weights = within[here] | {cell: -weight for cell, weight in within[there].items()}
                contrasts.append(Contrast(f"({pair}): {here} − {there}", weights))
    return contrasts


def average_label(conditions: Iterable[str]) -> str:
    """What the mean over conditions is called, which is never what one of them is called."""
    label, taken = "average", {condition.casefold() for condition in conditions}
    while label in taken:
        label += " (all conditions)"
    return label


@dataclass(frozen=True)
class Comparison:
    """Weights over groups times weights over conditions."""

    name: str
    kind: str  # groups, strata, conditions or interaction; of a covariate, slope or slopes
    condition: str
    groups: dict[str, float]
    conditions: dict[str, float]


type Design = Callable[[list[str] | None], list[Comparison]]  # `comparisons` for each `by`


def comparisons(
    groups: pd.DataFrame,
    contrast: dict[str, list[str]],
    conditions: pd.DataFrame,
    by: list[str] | None = None,
) -> list[Comparison]:
    """`groups` and `conditions` have a row per cell and a column per factor.

    For a parameter that varies `by` only some factors, their levels stand in for the conditions.
    """
    if by is not None:
        kept = conditions.loc[:, conditions.columns.isin(by)].drop_duplicates()
        conditions = kept.set_axis(["/".join(row) for row in kept.to_numpy()]) if by else kept[:0]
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
