"""Figures of how the models compare."""

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Figures, Run
from flexfit.report.style import caption, colours, legend, name_ticks, offsets, panels


def draw(section: ModelComparison, run: Run) -> Figures:
    labels = run.study.labels
    if len(labels) > 1:
        titles = {"stacking": "Stacking weight", "pseudo_bma": "Pseudo-BMA weight"}
        yield "model_weights", shares(section.model_weights, titles, labels)
    if len(section.model_frequencies):
        titles = {
            "frequency": "Estimated frequency",
            "protected_exceedance": "Protected exceedance probability",
        }
        yield "model_frequencies", shares(section.model_frequencies, titles, labels)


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
