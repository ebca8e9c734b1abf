"""How groups map to panels and colours: contrasted levels share a panel, strata do not."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.analyses.analysis import Analysis
from flexfit.report.style import GREY, caption, colours, name_ticks, panels


class Layout:
    def __init__(self, analysis: Analysis) -> None:
        self.groups, self.conditions = analysis.layout, list(analysis.cohort.conditions.index)
        self.colours, self.chance = colours(self.groups["level"]), analysis.trials().chance

    def join(self, table: pd.DataFrame, by: str = "stratum") -> pd.DataFrame:
        """The table in the groups' order, with each row's `level` and the name of its `panel`."""
        joined = self.groups.merge(table, on="group")
        names = joined[by] if len(self.groups) > 1 else joined["stratum"]  # which is blank
        if "condition" not in joined:
            return joined.assign(panel=names)
        names = names + ", " + joined["condition"]
        joined["panel"] = names.str.removeprefix(", ").str.removesuffix(", ")
        order = (
            pd.Index(self.conditions).get_indexer(joined["condition"]),
            pd.factorize(joined[by])[0],
        )
        return joined.iloc[np.lexsort(order)]

    def curve_panels(
        self, table: pd.DataFrame, has_accuracy: bool = True, by: str = "stratum"
    ) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
        cells = list(self.join(table, by).groupby(["axis", "panel"], sort=False))
        figure, grid = panels(len(cells), columns=2 if len(cells) % 3 else 3, height=2.1)
        for axes, ((axis, panel), _) in zip(grid, cells, strict=True):
            axes.axhline(self.chance, color=GREY, lw=0.5, ls=":")
            axes.set(title=caption(str(panel)), ylim=(0, 1.02), xlabel="Trial")
            axes.set_ylabel("Accuracy" if has_accuracy else "Choice of A")
            if axis == "reversal":
                mark_reversal(axes)
                axes.set_ylabel("Choice of the new\ncorrect option")
        return figure, [(axes, rows) for axes, (_, rows) in zip(grid, cells, strict=True)]

    def dots(self, axes: Axes, means: pd.DataFrame, people: pd.DataFrame, column: str) -> None:
        """Each group's `mean` from `low` to `high`, over its people. Lines join conditions."""
        means, people = self.join(means, "group"), self.join(people, "group")
        places, rng = pd.Index(means["panel"]), np.random.default_rng(0)
        for group, rows in means.groupby("group", sort=False):
            level, own = rows["level"].iloc[0], people[people["group"] == group]
            wide = own.pivot(index="panel", columns="participant", values=column)
            wide = wide.reindex(rows["panel"]).astype(float)
            x, count = places.get_indexer(rows["panel"]), max(wide.shape[1], 1)
            spread = x[:, None] + rng.uniform(-0.25, 0.25, wide.shape[1])
            faint: dict = {"color": self.colours[level], "alpha": min(0.45, 20 / count + 0.05)}
            axes.plot(spread.ravel(), wide.to_numpy().ravel(), ".", ms=3.5, mew=0, **faint)
            axes.add_collection(
                LineCollection(list(np.dstack([spread.T, wide.T])), lw=0.3, zorder=1, **faint)
            )
            sound = rows["converged"].all() if "converged" in rows else True
            label, marker = (level, "o") if sound else (f"{level} (unconverged)", "X")
            label = label if len(self.groups) > 1 or not sound else ""
            axes.vlines(x, rows["low"], rows["high"], color="black", lw=1.2)
            axes.plot(x, rows["mean"], "k-", marker=marker, ms=4.5, mfc=faint["color"], label=label)
        name_ticks(axes, [caption(place) for place in places])


def contrast_rows(contrasts: pd.DataFrame) -> pd.Series:
    """Each contrast's name, with its condition where the name lacks that."""
    if "condition" not in contrasts:
        return contrasts["contrast"]
    between = contrasts["kind"].isin(["groups", "strata"]) & (contrasts["condition"] != "")
    return contrasts["contrast"] + (", " + contrasts["condition"]).where(between, "")


def mark_reversal(axes: Axes) -> None:
    axes.axvline(-0.5, color=GREY, lw=0.5, ls="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Trials since the reversal")
