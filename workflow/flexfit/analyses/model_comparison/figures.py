"""Figures of how the models compare."""

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Figures, Run
from flexfit.report.forest import forest
from flexfit.report.style import caption, colours, legend, name_ticks, offsets, panels


def draw(section: ModelComparison, run: Run) -> Figures:
    labels = run.study.labels
    if len(labels) > 1:
        yield "model_scores", scores(section, labels)
        titles = {"stacking": "Stacking weight", "pseudo_bma": "Pseudo-BMA weight"}
        yield "model_weights", shares(section.model_weights, titles, labels)
    if len(section.model_frequencies):
        titles = {
            "frequency": "Estimated frequency",
            "protected_exceedance": "Protected exceedance probability",
        }
        yield "model_frequencies", shares(section.model_frequencies, titles, labels)


def scores(section: ModelComparison, labels: dict[str, str]) -> Figure:
    """Each stratum's contrasted groups together, which decides its headline model."""
    table = section.stratum_ranking
    behind, margin = table["elpd_diff"], 2 * table["diff_se"]
    table = table.assign(mean=behind, se_low=behind - margin, se_high=behind + margin)
    table = table.assign(panel=table["stratum"], row=table["model"].map(labels))
    table = table.assign(filled=table["tied"], converged=table["reliable"])
    return forest(table, "elpd, relative to the best model", "se")


def shares(table: pd.DataFrame, columns: dict[str, str], labels: dict[str, str]) -> Figure:
    """Bars by group and model, a panel for each column. Hatching marks unreliable ones."""
    groups, palette = list(table["group"].unique()), colours(labels)
    shift, width = offsets(labels)
    figure, grid = panels(len(columns), height=2.1, share_y=True)
    for axes, (column, title) in zip(grid, columns.items(), strict=True):
        for model, rows in table.groupby("model", sort=False):
            x = pd.Index(groups).get_indexer(rows["group"]) + shift[str(model)]
            hatch = ["" if reliable else "////" for reliable in rows["reliable"]]
            colour, label = palette[str(model)], labels[str(model)]
            axes.bar(x, rows[column], width, color=colour, hatch=hatch, label=label)
        axes.set(ylim=(0, 1), ylabel=title)
        name_ticks(axes, [caption(group) for group in groups])
    legend(figure)
    return figure
