"""Which cells of a study's design are contrasted with which."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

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
