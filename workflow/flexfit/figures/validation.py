"""Figures of recovery, calibration, prior predictions and power."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from flexfit.behaviour import MEASURES
from flexfit.figures.layout import caption, interval, name_ticks
from flexfit.figures.style import GREY, PALETTE, colours, legend, panels
from flexfit.models.cards import Model
from flexfit.validation.calibration import DRAWS

BINS = 10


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
            axes.text(
                place,
                row,
                text,
                ha="center",
                va="center",
                color="white" if value > 0.6 else "black",
            )
        axes.set_yticks(range(len(labels)), list(labels.values()))
        name_ticks(axes, list(labels.values()))
        axes.set(
            title=caption(f"{titles[column]}, {group}", 44),
            xlabel="Best-scoring model",
            ylabel="Generating model",
        )
    return figure


def rank_histograms(ranks: pd.DataFrame) -> Figure:
    cells = list(ranks.groupby("quantity", sort=False)["rank"])
    figure, grid = panels(len(cells), columns=4, height=1.3, share_y=True)
    for axes, (quantity, rank) in zip(grid, cells, strict=True):
        axes.hist(rank, BINS, range=(0, DRAWS + 1), color=PALETTE[5])
        axes.axhspan(*stats.binom.interval(0.99, len(rank), 1 / BINS), color=GREY, alpha=0.2, lw=0)
        axes.set_title(caption(str(quantity), 26), fontsize=8)
    figure.supxlabel("Rank of the truth among the posterior draws", fontsize=8)
    figure.supylabel("Replicates", fontsize=8)
    return figure


def prior_predictions(table: pd.DataFrame, labels: dict[str, str]) -> Figure:
    cells = list(table.groupby("measure", sort=False))
    figure, grid = panels(len(cells))
    for axes, (measure, rows) in zip(grid, cells, strict=True):
        interval(axes, range(len(rows)), rows, color=PALETTE[0], label="Expected by the priors")
        axes.axhline(rows["observed"].iloc[0], color="black", lw=1, label="Observed")
        axes.set(ylabel=MEASURES[str(measure)], ylim=(0, 1))
        name_ticks(axes, [labels[model] for model in rows["model"]])
    legend(figure)
    return figure


def power_curves(table: pd.DataFrame, model: Model, parameters: list[str]) -> Figure:
    table = table[table["test"] == "report's claim"]
    table = table.assign(people=table["n_other"] + table["n_reference"]).sort_values(
        ["people", "n_other"]
    )
    place, sizes = pd.factorize(
        table["n_other"].astype(str) + " + " + table["n_reference"].astype(str)
    )
    table["place"] = place
    palette = colours(f"{trials} trials" for trials in sorted(table["trials"].unique()))
    figure, grid = panels(len(parameters), height=2.5, share_y=True)
    for axes, name in zip(grid, parameters, strict=True):
        for (effect, trials), rows in table[table["parameter"] == name].groupby(
            ["effect", "trials"]
        ):
            errors = [rows["rate"] - rows["rate_low"], rows["rate_high"] - rows["rate"]]
            label = f"{trials} trials"
            style, suffix = ("o-", "") if effect else ("x:", ", no effect")
            axes.errorbar(
                rows["place"],
                rows["rate"],
                errors,
                fmt=style,
                ms=4,
                color=palette[label],
                label=label + suffix,
            )
        axes.axhline(0.05, color=GREY, lw=0.5)
        name_ticks(axes, list(sizes))
        symbol = model.quantities[name].symbol
        axes.set(
            xlabel="Participants in the two groups",
            ylabel=f"Chance of reporting a difference in {symbol}",
            ylim=(0, 1.02),
        )
    legend(figure)
    return figure
