"""Estimates against the truth, and which model wins on whose data."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.recovery import Recoveries
from flexfit.analyses.section import Figures, Run
from flexfit.models.cards import Model
from flexfit.report.style import caption, name_ticks, panels


def draw(section: Recoveries, run: Run) -> Figures:
    yield "recovery_parameters", recovered_parameters(section.recovery_estimates, run.study.models)
    if len(run.study.models) > 1:
        yield "recovery_models", confusion(section.recovery_models, run.study.labels)


def recovered_parameters(estimates: pd.DataFrame, models: dict[str, Model]) -> Figure:
    cells = list(estimates.groupby(["model", "parameter"], sort=False))
    figure, grid = panels(len(cells), columns=4, height=1.75)
    for axes, ((name, parameter), rows) in zip(grid, cells, strict=True):
        model, shown = models[str(name)], rows.iloc[:: 1 + len(rows) // 1500]
        axes.plot(shown["true"], shown["mean"], ".", ms=2, mew=0, alpha=0.4)
        axes.axline((rows["true"].mean(),) * 2, slope=1, color="black", lw=0.6)
        symbol = model.quantities[str(parameter)].symbol
        axes.set(title=f"{model.label}: {symbol}", xlabel="True", ylabel="Estimated")
    return figure


def confusion(table: pd.DataFrame, labels: dict[str, str]) -> Figure:
    titles = {"share": "P(best | generating)", "inverse": "P(generating | best)"}
    cells = [(g, rows, c) for g, rows in table.groupby("group", sort=False) for c in titles]
    figure, grid = panels(len(cells), columns=2, height=2.9)
    for axes, (group, rows, column) in zip(grid, cells, strict=True):
        matrix = rows.pivot(index="model", columns="fitted", values=column).loc[
            list(labels), list(labels)
        ]
        axes.imshow(matrix, cmap="Blues", vmin=0, vmax=1)
        for (row, place), value in np.ndenumerate(matrix.to_numpy()):
            text = "–" if np.isnan(value) else f"{value:.2f}"
            ink = "white" if value > 0.6 else "black"
            axes.text(place, row, text, ha="center", va="center", color=ink)
        axes.set_yticks(range(len(labels)), list(labels.values()))
        name_ticks(axes, list(labels.values()))
        axes.set(
            title=caption(f"{titles[column]}, {group}", 44),
            xlabel="Best-scoring model",
            ylabel="Generating model",
        )
    return figure
