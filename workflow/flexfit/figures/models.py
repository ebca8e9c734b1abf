"""Figures of how the models compare, and of what they predict."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flexfit.behaviour import MEASURES
from flexfit.figures.layout import (
    Layout,
    caption,
    interval,
    label_curve,
    mark_reversal,
    name_ticks,
    offsets,
)
from flexfit.figures.style import colours, legend, panels

MARKERS = "osD^vP"


def shares(table: pd.DataFrame, columns: dict[str, str], labels: dict[str, str]) -> Figure:
    """Bars by group and model, a panel for each column. Hatching marks unreliable ones."""
    groups, palette = list(table["group"].unique()), colours(labels)
    shift, width = offsets(labels)
    figure, grid = panels(len(columns), height=2.5, share_y=True)
    for axes, (column, title) in zip(grid, columns.items(), strict=True):
        for model, rows in table.groupby("model", sort=False):
            x = pd.Index(groups).get_indexer(rows["group"]) + shift[str(model)]
            hatch = ["" if reliable else "////" for reliable in rows["reliable"]]
            axes.bar(
                x,
                rows[column],
                width,
                color=palette[str(model)],
                hatch=hatch,
                label=labels[str(model)],
            )
        axes.set(ylim=(0, 1), ylabel=title)
        name_ticks(axes, [caption(group) for group in groups])
    legend(figure)
    return figure


def one_step_ahead(
    predicted: pd.DataFrame, layout: Layout, labels: dict[str, str], has_accuracy: bool
) -> Figure:
    """`predicted` has one model per group, joined with the observed curves."""
    figure, cells = layout.curve_panels(predicted)
    for axes, rows in cells:
        for level, line in rows.groupby("level", sort=False):
            colour = layout.colours[str(level)]
            axes.fill_between(
                line["step"],
                line["hdi_low"],
                line["hdi_high"],
                color=colour,
                alpha=0.3,
                lw=0,
                label=f"{level}: predicted",
            )
            axes.plot(
                line["step"], line["observed"], color=colour, lw=0.9, label=f"{level}: observed"
            )
        fits = rows.drop_duplicates("group")
        names = [
            labels[m] + ("" if ok else " (unconverged)")
            for m, ok in zip(fits["model"], fits["converged"], strict=True)
        ]
        each = [f"{level}: {name}" for level, name in zip(fits["level"], names, strict=True)]
        lines = [caption(line, 28) for line in (each if len(set(names)) > 1 else names[:1])]
        axes.set_title("\n".join(filter(None, [axes.get_title(), *lines])))
        label_curve(axes, rows["axis"].iloc[0], has_accuracy)
    legend(figure)
    return figure


def free_simulation(
    simulated: pd.DataFrame, layout: Layout, labels: dict[str, str], has_accuracy: bool
) -> Figure:
    palette = colours(labels)
    figure, cells = layout.curve_panels(simulated, by="group")
    for axes, rows in cells:
        for model, line in rows.groupby("model", sort=False):
            label = labels[str(model)] + ("" if line["converged"].all() else " (unconverged)")
            axes.plot(line["step"], line["mean"], color=palette[str(model)], lw=1, label=label)
        real = rows.drop_duplicates("step")
        axes.plot(real["step"], real["observed"], "k.", ms=3, label="Observed")
        label_curve(axes, rows["axis"].iloc[0], has_accuracy)
    legend(figure)
    return figure


def predicted_measures(table: pd.DataFrame, layout: Layout, labels: dict[str, str]) -> Figure:
    table, palette = layout.join(table[table["measure"] != "error_rate"], "group"), colours(labels)
    places, (shift, _) = pd.Index(table["panel"].unique()), offsets(labels)
    measures = list(table.groupby("measure", sort=False))
    figure, grid = panels(len(measures), columns=3 if len(places) < 5 else 2, height=2.3)
    for axes, (measure, rows) in zip(grid, measures, strict=True):
        for marker, (model, own) in zip(
            MARKERS * len(labels), rows.groupby("model", sort=False), strict=False
        ):
            x = places.get_indexer(own["panel"]) + shift[str(model)]
            interval(
                axes,
                x,
                own,
                color=palette[str(model)],
                marker=marker,
                ms=3,
                label=labels[str(model)],
            )
        real = rows.drop_duplicates("panel")
        x = places.get_indexer(real["panel"])
        axes.hlines(real["observed"], x - 0.45, x + 0.45, color="black", lw=1, label="Observed")
        axes.set_ylabel(MEASURES[str(measure)])
        name_ticks(axes, [caption(place) for place in places])
    legend(figure)
    return figure


def aligned_states(table: pd.DataFrame, layout: Layout) -> Figure:
    titles = {
        "value": "Value of the newly correct\noption over the other",
        "learning_rate": "Learning rate",
    }
    table = layout.join(table)
    cells = [
        (state, panel) for state in table["regressor"].unique() for panel in table["panel"].unique()
    ]
    figure, grid = panels(len(cells), columns=int(np.clip(table["panel"].nunique(), 2, 3)))
    for axes, (state, panel) in zip(grid, cells, strict=True):
        rows = table[(table["regressor"] == state) & (table["panel"] == panel)]
        for level, line in rows.groupby("level", sort=False):
            axes.plot(line["step"], line["mean"], color=layout.colours[str(level)], label=level)
        own = table.loc[table["regressor"] == state, "mean"]
        axes.set(title=caption(panel), ylabel=titles[state])
        axes.set_ylim(min(0, 1.1 * own.min()), 1.1 * own.max() + 1e-6)
        mark_reversal(axes)
    legend(figure)
    return figure
