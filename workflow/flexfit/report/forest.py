"""Estimates with their intervals, a line each, beside a mark at zero."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.report.style import GREY, caption, colours, legend, offsets, panels


def forest(table: pd.DataFrame, xlabel: str, interval: str = "hdi") -> Figure:
    """A panel for each `panel` and a line for each `row`, with `mean` and that interval.

    The table may have a `series` to colour by, `simultaneous_low` and `simultaneous_high` for a
    thin line, and whether each point is `filled` and `converged`.
    """
    defaults = {"series": "", "filled": True, "converged": True}
    defaults |= {"simultaneous_low": np.nan, "simultaneous_high": np.nan}
    table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
    labels, cells = pd.Index(table["row"].unique()), table.groupby("panel", sort=False)
    palette, (shift, _) = colours(table["series"]), offsets(table["series"])
    height = 0.65 + len(labels) * max(0.26, 0.11 * len(palette))
    figure, grid = panels(len(cells), height=height, share_y=True)
    for axes, (title, rows) in zip(grid, cells, strict=True):
        for series, own in rows.groupby("series", sort=False):
            y, colour = labels.get_indexer(own["row"]) + shift[str(series)], palette[str(series)]
            axes.hlines(y, own["simultaneous_low"], own["simultaneous_high"], color=colour, lw=0.6)
            ends = own[f"{interval}_low"], own[f"{interval}_high"]
            axes.hlines(y, *ends, color=colour, lw=2, label=series)
            faces = np.where(own["filled"], colour, "white")
            axes.scatter(own["mean"], y, 20, faces, edgecolors=colour, zorder=3)
            if not (sound := own["converged"].to_numpy(bool)).all():
                axes.plot(own["mean"][~sound], y[~sound], "kx", zorder=4, label="Failed a check")
        axes.axvline(0, color=GREY, lw=0.6)
        axes.set_title(caption(str(title), 26))
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    grid[0].set_yticks(range(len(labels)), [caption(label, 38) for label in labels])
    grid[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.supxlabel(xlabel, fontsize=8)
    legend(figure)
    return figure
