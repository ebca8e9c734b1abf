"""How groups map to panels and colours: contrasted levels share a panel, strata do not."""

import textwrap
from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.figures.style import GREY, colours, panels


class Layout:
    def __init__(self, groups: pd.DataFrame, conditions: list[str]) -> None:
        self.groups, self.conditions = groups[["group", "stratum", "level"]], conditions
        self.colours = colours(groups["level"])

    def join(self, table: pd.DataFrame, by: str = "stratum") -> pd.DataFrame:
        """The table in the groups' order, with each row's `level` and the name of its `panel`."""
        joined = self.groups.merge(table, on="group")
        if "condition" not in joined:
            return joined.assign(panel=joined[by])
        joined["panel"] = (joined[by] + ", " + joined["condition"]).str.removeprefix(", ")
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


def caption(label: str, width: int = 34) -> str:
    return textwrap.fill(label, width, max_lines=3, placeholder="…")


def label_curve(axes: Axes, axis: str, has_accuracy: bool = True) -> None:
    axes.axhline(0.5, color=GREY, lw=0.5, ls=":")
    axes.set(ylim=(0, 1.02), xlabel="Trial", ylabel="Accuracy" if has_accuracy else "Choice of A")
    if axis == "reversal":
        mark_reversal(axes)
        axes.set_ylabel("Choice of the new\ncorrect option")


def mark_reversal(axes: Axes) -> None:
    axes.axvline(-0.5, color=GREY, lw=0.5, ls="--")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set_xlabel("Trials since the reversal")


def offsets(labels: Iterable[str]) -> tuple[dict[str, float], float]:
    """Where each label sits beside the others at one tick, and the room that it has."""
    names = list(dict.fromkeys(labels))
    width = 0.8 / len(names)
    return {name: (i - (len(names) - 1) / 2) * width for i, name in enumerate(names)}, width


def name_ticks(axes: Axes, labels: list[str]) -> None:
    crowded = len(labels) * max(map(len, labels), default=0) > 27
    slant: dict = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(range(len(labels)), labels, **slant)
    axes.set_xlim(-0.6, len(labels) - 0.4)
    if labels == [""]:
        axes.set_xticks([])


def interval(axes: Axes, x: object, rows: pd.DataFrame, **style: object) -> None:
    """Posterior means with their HDIs, upright."""
    axes.vlines(x, rows["hdi_low"], rows["hdi_high"], color=style["color"], lw=1.2)  # type: ignore[arg-type]
    axes.plot(x, rows["mean"], **({"marker": "o", "ms": 3.5, "ls": ""} | style))  # type: ignore[arg-type]
