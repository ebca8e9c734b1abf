"""How groups map to panels and colours: contrasted levels share a panel, strata do not."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.analyses.analysis import Analysis
from flexfit.report.style import GREY, caption, colours, panels


class Layout:
    def __init__(self, analysis: Analysis) -> None:
        self.groups, self.conditions = analysis.layout, list(analysis.cohort.conditions.index)
        self.colours, self.chance = colours(self.groups["level"]), analysis.trials().chance

    def join(self, table: pd.DataFrame, by: str = "stratum") -> pd.DataFrame:
        """The table in the groups' order, with each row's `level` and the name of its `panel`."""
        joined = self.groups.merge(table, on="group")
        if "condition" not in joined:
            return joined.assign(panel=joined[by])
        names = joined[by] + ", " + joined["condition"]
        joined["panel"] = names.str.removeprefix(", ").str.removesuffix(", ")
        order = (
            pd.Index(self.conditions).get_indexer(joined["condition"]),
            pd.factorize(joined[by])[0],
        )
        return joined.iloc[np.lexsort(order)]

    def curve_panels(
        self, table: pd.DataFrame, by: str = "stratum"
    ) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
        cells = list(self.join(table, by).groupby(["axis", "panel"], sort=False))
        figure, grid = panels(len(cells), height=2.1)
        for axes, ((_, panel), _) in zip(grid, cells, strict=True):
            axes.set_title(caption(str(panel)))
        return figure, [(axes, rows) for axes, (_, rows) in zip(grid, cells, strict=True)]


def label_curve(axes: Axes, axis: str, chance: float, has_accuracy: bool = True) -> None:
    axes.axhline(chance, color=GREY, lw=0.5, ls=":")
    axes.set(ylim=(0, 1.02), xlabel="Trial", ylabel="Accuracy" if has_accuracy else "Choice of A")
    if axis == "reversal":
        mark_reversal(axes)
        axes.set_ylabel("Choice of the new\ncorrect option")


def mark_reversal(axes: Axes) -> None:
    axes.axvline(-0.5, color=GREY, lw=0.5, ls="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Trials since the reversal")
