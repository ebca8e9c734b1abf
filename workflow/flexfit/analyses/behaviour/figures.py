"""Figures of what participants did."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import stats

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.layout import Layout, contrast_rows
from flexfit.analyses.section import Figures, Run
from flexfit.data.trials import Trials
from flexfit.report.forest import forest
from flexfit.report.style import caption, legend, panels

MOST_ROWS, MOST_TRIALS = 1000, 400  # of the raster


def draw(section: Behaviour, run: Run) -> Figures:
    layout = Layout(run.study.main)
    yield "behaviour_curves", curves(section, layout)
    yield "behaviour", measures(section, layout)
    if len(rows := section.behaviour_contrasts):
        titles = rows["measure"].map(section.measures)
        rows = rows.assign(panel=titles, row=contrast_rows(rows), filled=rows["holds"])
        yield "behaviour_contrasts", forest(rows, "Difference in means", "ci")
    if section.has_accuracy:
        yield "choices", raster(run.study.main.trials())


def curves(section: Behaviour, layout: Layout) -> Figure:
    figure, cells = layout.curve_panels(section.observed_curves, section.has_accuracy)
    for axes, rows in cells:
        for level, line in rows.groupby("level", sort=False):
            axes.plot(line["step"], line["observed"], color=layout.colours[str(level)], label=level)
    if len(layout.colours) > 1:
        legend(figure)
    return figure


def raster(trials: Trials) -> Figure:
    """Everyone's choices, best performer on top, under the mean."""
    correct = np.where(trials.scored, trials.chose_correct, np.nan)
    cells = pd.Series(correct, [trials.trial_series, trials.position])
    grid = cells[trials.position < MOST_TRIALS].unstack()
    mean = grid.mean().where(grid.count() >= len(grid) / 5)  # a few long runs would only be noise
    grid = grid.loc[grid.mean(axis=1).sort_values().index[:: 1 + len(grid) // MOST_ROWS]]
    figure, (axes,) = panels(1, height=2.8)
    shades = {"Error": "#F3C9A8", "Correct": "#A6CEE8"}
    extent = (0.5, grid.shape[1] + 0.5, 0, 1)
    colours = ListedColormap(list(shades.values()))
    axes.imshow(
        grid,
        cmap=colours,
        vmin=0,
        vmax=1,
        aspect="auto",
        origin="lower",
        extent=extent,
        interpolation="none",
    )
    (line,) = axes.plot(mean.index + 1, mean, color="black", label="Mean accuracy")
    axes.set(xlabel="Trial", ylabel="Mean accuracy; rows are runs, best on top")
    handles = [*(Patch(color=colour, label=name) for name, colour in shades.items()), line]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


def measures(section: Behaviour, layout: Layout) -> Figure:
    """Each person, and each cell's mean with its 95% confidence interval."""
    shown = [(title, section.behaviour, name) for name, title in section.measures.items()]
    if len(phases := section.phase_accuracy) and not section.is_aligned:
        shown += [(f"Accuracy, {p}", rows, "accuracy") for p, rows in phases.groupby("phase")]
    figure, grid = panels(len(shown), height=2.1)
    for axes, (title, people, column) in zip(grid, shown, strict=True):
        keys = list(people.columns.intersection(["group", "condition"]))
        means = people.groupby(keys, as_index=False)[column].agg(["mean", "sem", "count"])
        margin = stats.t.ppf(0.975, means["count"] - 1) * means["sem"]
        means = means.assign(low=means["mean"] - margin, high=means["mean"] + margin)
        layout.dots(axes, means, people, column)
        axes.set_title(caption(title, 28))
    legend(figure)
    return figure
