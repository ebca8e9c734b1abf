"""Figures of the correlations."""

from textwrap import fill

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy import stats

from flexfit.analyses.correlations import RankCorrelations
from flexfit.analyses.section import Figures, Run
from flexfit.analyses.wording import cell
from flexfit.report.style import GREY, colours, name_ticks, panels

MOST_HEAT_MAPS = 18


def draw(section: RankCorrelations, run: Run) -> Figures:
    if len(points := section.correlation_points):
        yield "scale_correlations", _scale_correlations(points, section.scale_correlations)
    if len(table := section.parameter_correlations) and table["rho"].notna().any():
        yield "parameter_correlations", _heat_maps(table, run.study.labels)


def _scale_correlations(points: pd.DataFrame, correlations: pd.DataFrame) -> Figure:
    points = points.merge(
        correlations[correlations["controlling_for"].astype("str").fillna("") == ""]
    )
    keys = [key for key in ("group", "condition", "scale", "variable") if key in points]
    shown = points.groupby(keys, sort=False)
    colour = colours(correlations["group"])
    figure, axes = panels(shown.ngroups, height=2.3)
    for ax, (_, panel) in zip(axes, shown, strict=True):
        test, x, y = panel.iloc[0], panel["x"], panel["y"]
        if panel["people"].max() == 1:
            ax.scatter(x, y, s=9, alpha=0.6, linewidths=0, color=colour[test["group"]])
            line = stats.linregress(x, y)
            ends = np.array([x.min(), x.max()])
            ax.plot(ends, line.intercept + line.slope * ends, color=GREY)
        else:
            ax.errorbar(x, y, panel["y_se"], marker="o", markersize=4, color=colour[test["group"]])
        p = test["p_bonferroni"]
        verdict = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
        rho = f"{test['rho']:z.2f}".replace("-", "−")
        ax.set_title(
            f"{_where(test)}\nSpearman {rho}, n = {test['n']}\ncorrected {verdict}",
            fontsize=8,
        )
        ax.set(xlabel=fill(test["label"], 32), ylabel=fill(test["scale"], 26))
    return figure


def _heat_maps(correlations: pd.DataFrame, labels: dict[str, str]) -> Figure:
    keys = [key for key in ("group", "condition") if key in correlations]
    shown = [part for _, part in correlations.groupby(keys, sort=False) if part["p"].notna().any()]
    n_rows = max(part["variable"].nunique() for part in shown)
    figure, axes = panels(min(len(shown), MOST_HEAT_MAPS), columns=2, height=1.3 + 0.19 * n_rows)
    palette = colormaps["RdBu_r"].with_extremes(bad="white")
    for ax, part in zip(axes, shown, strict=False):
        columns, rows = part.drop_duplicates("parameter"), part.drop_duplicates("variable")
        grid = np.full((len(rows), len(columns)), np.nan)
        for test in part.dropna(subset="rho").itertuples():
            row = list(rows["variable"]).index(test.variable)
            column = list(columns["parameter"]).index(test.parameter)
            grid[row, column] = test.rho
            text = f"{test.rho:z.2f}".replace("-", "−") + "*" * test.significant
            ink = "white" if abs(test.rho) > 0.6 else "black"
            ax.text(column, row, text, ha="center", va="center", fontsize=6.5, color=ink)
        image = ax.imshow(grid, cmap=palette, vmin=-1, vmax=1, aspect="auto")
        name_ticks(ax, list(columns["parameter_label"]))
        ax.set_yticks(range(len(rows)), rows["label"])
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        first = part.iloc[0]
        ax.set_title(
            f"{_where(first)}\n{labels[first['model']]}"
            + ", not converged" * (not first["converged"])
        )
    figure.colorbar(
        image, ax=axes, location="bottom", shrink=0.4, aspect=30, label="Spearman correlation"
    )
    if len(shown) > len(axes):
        figure.suptitle(f"The first {len(axes)} of {len(shown)} panels; the table has all")
    return figure


def _where(test: pd.Series) -> str:
    return fill(cell(test, True, "{}"), 34)
