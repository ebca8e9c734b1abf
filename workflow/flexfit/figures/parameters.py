"""Figures of parameters: their estimates, their contrasts and their optima."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.figures.layout import Layout, caption, interval, name_ticks, offsets
from flexfit.figures.style import GREY, PALETTE, colours, legend, panels
from flexfit.models.cards import Model
from flexfit.simulation.optimal import ALL_GROUPS


def estimates(model: Model, groups: pd.DataFrame, people: pd.DataFrame, layout: Layout) -> Figure:
    """Participants' posterior means, under each population mean and its HDI."""
    groups, people = layout.join(groups), layout.join(people)
    places, (shift, width) = pd.Index(groups["panel"].unique()), offsets(layout.colours)
    rng = np.random.default_rng(0)
    figure, grid = panels(len(model.quantities), height=2.3)
    for axes, (name, quantity) in zip(grid, model.quantities.items(), strict=True):
        for level, colour in layout.colours.items():
            own = people[(people["parameter"] == name) & (people["level"] == level)]
            x = (
                places.get_indexer(own["panel"])
                + shift[level]
                + rng.uniform(-0.3, 0.3, len(own)) * width
            )
            axes.plot(x, own["mean"], ".", color=colour, ms=3, mew=0, alpha=0.35)
            cells = groups[(groups["parameter"] == name) & (groups["level"] == level)]
            for converged, rows in cells.groupby("converged"):
                label, marker = (level, "o") if converged else (f"{level} (unconverged)", "X")
                x = places.get_indexer(rows["panel"]) + shift[level]
                interval(
                    axes, x, rows, color="black", mfc=colour, ms=4.5, marker=marker, label=label
                )
        axes.set(
            title=caption(quantity.meaning[:1].upper() + quantity.meaning[1:]),
            ylabel=f"{quantity.symbol} ({model.label})",
        )
        name_ticks(axes, [caption(place) for place in places])
    legend(figure)
    return figure


def forest(
    table: pd.DataFrame, model: Model, rows: pd.Series, xlabel: str, by: str | None = None
) -> Figure:
    """A panel per quantity and a line per distinct label in `rows`, with a colour for each `by`."""
    names = [name for name in model.quantities if name in set(table["parameter"])]
    labels = pd.Index(rows.unique())
    sets = table[by] if by else pd.Series("", table.index)
    palette, (shift, _) = colours(sets), offsets(sets)
    height = 0.7 + len(labels) * max(0.3, 0.11 * len(palette))
    figure, grid = panels(len(names), height=height, share_y=True)
    for axes, name in zip(grid, names, strict=True):
        for label, colour in palette.items():
            own = table[(table["parameter"] == name) & (sets == label)]
            y = labels.get_indexer(rows[own.index]) + shift[label]
            if "simultaneous_low" in own:
                axes.hlines(
                    y, own["simultaneous_low"], own["simultaneous_high"], color=colour, lw=0.6
                )
            axes.hlines(y, own["hdi_low"], own["hdi_high"], color=colour, lw=2, label=label)
            filled = own["credible"] if "credible" in own else own["converged"]
            axes.scatter(
                own["mean"], y, 16, np.where(filled, colour, "white"), edgecolors=colour, zorder=3
            )
            if not (sound := own["converged"].to_numpy()).all():
                axes.plot(own["mean"][~sound], y[~sound], "kx", zorder=4, label="Unconverged")
        axes.axvline(0, color=GREY, lw=0.6)
        axes.set_title(model.quantities[name].symbol)
        axes.xaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    grid[0].set_yticks(range(len(labels)), [caption(label, 38) for label in labels])
    grid[0].set_ylim(len(labels) - 0.5, -0.5)
    figure.supxlabel(f"{xlabel} ({model.label})", fontsize=8)
    legend(figure)
    return figure


def optimum(model: Model, optimal: pd.DataFrame, surface: pd.DataFrame) -> Figure:
    names = list(optimal["parameter"].unique())
    symbols = [model.parameters[name].symbol for name in names]
    groups = optimal[optimal["group"] != ALL_GROUPS]
    palette = colours(groups["group"])
    figure, (left, right) = panels(2, height=2.7)
    if len(names) == 2:
        mean = surface.groupby(["y", "x"])["accuracy"].mean().unstack()
        shading = left.contourf(mean.columns, mean.index, mean, 12, cmap="Greys_r", alpha=0.7)
        figure.colorbar(shading, ax=left, label="Accuracy, mean over groups", format="%.2f")
    for group, rows in groups.groupby("group", sort=False):
        colour = palette[str(group)]
        estimate, best = list(rows["estimate"]), list(rows["optimum"])
        if len(names) == 1:
            line = surface[surface["group"] == group]
            left.plot(line["x"], line["accuracy"], color=colour)
            estimate += list(rows["accuracy_at_estimate"])
            best += list(rows["accuracy_at_optimum"])
        left.plot(*estimate, "o", color=colour, mec="black", ms=5, label=group, clip_on=False)
        left.plot(*best, "*", color=colour, mec="black", mew=0.5, ms=9, clip_on=False)
    left.plot([], [], "*", color="white", mec="black", mew=0.5, ms=9, label="Optimum")
    left.set(xlabel=symbols[0], ylabel=[*symbols, "Accuracy"][1], title=model.label)
    for name, symbol, marker in zip(names, symbols, "sD", strict=False):
        sweep = optimal[(optimal["group"] == ALL_GROUPS) & (optimal["parameter"] == name)]
        colour = GREY if marker == "D" else PALETTE[6]
        right.plot(
            sweep["beta"], sweep["optimum"], marker=marker, ms=3.5, color=colour, clip_on=False
        )
        right.annotate(
            symbol,
            (sweep["beta"].iloc[-1], sweep["optimum"].iloc[-1]),
            (5, -2),
            textcoords="offset points",
            color=colour,
        )
    right.set(
        xlabel="β",
        ylabel="Optimal value",
        ylim=model.parameters[names[0]].range,
        title="The optimum at other β",
    )
    legend(figure)
    return figure
