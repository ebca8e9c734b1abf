"""Figures of what participants did."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import stats

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.layout import Layout, label_curve
from flexfit.analyses.section import Figures, Run
from flexfit.data.trials import Trials
from flexfit.report.style import PALETTE, caption, legend, name_ticks, offsets, panels
from flexfit.tasks.bandits import MEASURES

MOST_ROWS, MOST_TRIALS = 1000, 400  # of the raster


def draw(section: Behaviour, run: Run) -> Figures:
    layout = Layout(run.study.main)
    yield "behaviour_curves", curves(section.observed_curves, layout, section.has_accuracy)
    yield "behaviour", measures(section, layout)
    if section.has_accuracy:
        yield "choices", raster(run.study.main.trials())


def curves(observed: pd.DataFrame, layout: Layout, has_accuracy: bool) -> Figure:
    figure, cells = layout.curve_panels(observed)
    for axes, rows in cells:
        for level, line in rows.groupby("level", sort=False):
            axes.plot(line["step"], line["observed"], color=layout.colours[str(level)], label=level)
        label_curve(axes, rows["axis"].iloc[0], layout.chance, has_accuracy)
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
    shown = list(_measures(section))
    figure, grid = panels(len(shown), columns=3, height=2.3)
    for axes, (title, table, column) in zip(grid, shown, strict=True):
        _dots(axes, layout.join(table).dropna(subset=column), column, layout)
        axes.set_ylabel(title)
    legend(figure)
    return figure


def _measures(section: Behaviour) -> Iterator[tuple[str, pd.DataFrame, str]]:
    behaviour, phases = section.behaviour, section.phase_accuracy
    names = ["accuracy", "win_stay", "lose_shift", "perseverative_errors"]
    if section.is_aligned:
        names += ["errors_before_switch", "regressive_errors"]
    elif len(phases):
        for phase, rows in phases.groupby("phase"):
            yield f"Accuracy, {phase}", rows, "accuracy"
    for name in names:
        if name in behaviour and behaviour[name].notna().any():
            yield MEASURES[name], behaviour, name


def _dots(axes: Axes, table: pd.DataFrame, column: str, layout: Layout) -> None:
    """Each person, and each cell's mean with its 95% confidence interval."""
    rng = np.random.default_rng(0)
    places = list(dict.fromkeys(table["panel"]))
    shift, width = offsets(layout.colours)
    for (place, level), rows in table.groupby(["panel", "level"], sort=False):
        x, values = places.index(place) + shift[str(level)], rows[column]
        colour = layout.colours.get(str(level), PALETTE[0])
        jitter = rng.uniform(-0.3, 0.3, len(values)) * width
        axes.plot(
            x + jitter,
            values,
            ".",
            color=colour,
            alpha=min(0.4, 20 / len(values) + 0.05),
            ms=3,
            mew=0,
        )
        margin = stats.t.ppf(0.975, len(values) - 1) * values.sem()
        axes.errorbar(
            x, values.mean(), margin, fmt="o", ms=3.5, color="black", mfc=colour, lw=1, label=level
        )
    name_ticks(axes, [caption(place) for place in places])
