"""Figures of parameters: their estimates and contrasts, and the states that they give."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flexfit.analyses.layout import Layout, mark_reversal
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Figures, Run
from flexfit.files import slugs
from flexfit.models.cards import Model
from flexfit.report.style import (
    GREY,
    caption,
    colours,
    interval,
    legend,
    name_ticks,
    offsets,
    panels,
)
from flexfit.tasks.bandits.curves import curve_axes


def draw(section: Parameters, run: Run) -> Figures:
    analysis, layout = run.study.main, Layout(run.study.main)
    for name, slug in slugs(analysis.models).items():
        model, own = analysis.models[name], section.of_model(name)
        yield (
            f"parameters_{slug}",
            estimates(model, own.group_parameters, own.participant_parameters, layout),
        )
        if len(own.contrasts):
            yield f"contrasts_{slug}", contrast_forest(own.contrasts, model)
        if len(slopes := own.covariate_slopes):
            title = "Slope on the probit scale"
            yield f"slopes_{slug}", forest(slopes, model, slopes["group"], title, "covariate")
    curves = section.of_model(run.section(ModelComparison).headline).regressor_curves
    if len(curves) and "reversal" in curve_axes(analysis.trials()):
        yield "reversal_states", aligned_states(curves, layout)


def contrast_forest(contrasts: pd.DataFrame, model: Model, by: str | None = None) -> Figure:
    names = contrasts["contrast"]
    if "condition" in contrasts:
        between = contrasts["kind"].isin(["groups", "strata"])
        names = names + (", " + contrasts["condition"]).where(between, "")
    return forest(contrasts, model, names, "Difference in population means", by)


def estimates(model: Model, groups: pd.DataFrame, people: pd.DataFrame, layout: Layout) -> Figure:
    """Participants' posterior means, under each population mean and its HDI."""
    groups, people = layout.join(groups), layout.join(people)
    shift, width = offsets(layout.colours)
    rng = np.random.default_rng(0)
    figure, grid = panels(len(model.quantities), height=2.3)
    for axes, (name, quantity) in zip(grid, model.quantities.items(), strict=True):
        places = pd.Index(groups.loc[groups["parameter"] == name, "panel"].unique())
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
