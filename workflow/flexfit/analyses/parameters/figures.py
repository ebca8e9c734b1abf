"""Figures of parameters: their estimates and contrasts, and the states that they give."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.layout import Layout, contrast_rows, mark_reversal
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Figures, Run
from flexfit.files import slugs
from flexfit.models.cards import Model
from flexfit.report.chapter import capital
from flexfit.report.forest import forest
from flexfit.report.style import caption, legend, panels
from flexfit.tasks.bandits.curves import curve_axes


def draw(section: Parameters, run: Run) -> Figures:
    analysis, layout = run.study.main, Layout(run.study.main)
    for name, slug in slugs(analysis.models).items():
        model, own = analysis.models[name], section.of_model(name)
        yield f"parameters_{slug}", estimates(model, own, layout)
        if len(rows := own.contrasts):
            if len(means := rows[rows["kind"] != "slopes"]):
                yield f"contrasts_{slug}", contrast_forest(means, model)
            if len(rows := rows.drop(means.index)):
                title = "Difference in slopes on the probit scale"
                yield f"slope_contrasts_{slug}", _forest(rows, model, rows["contrast"], title)
        if len(rows := own.covariate_slopes):
            cells = rows.filter(["covariate", *["group"] * (len(analysis.sizes) > 1), "condition"])
            names = cells.agg(lambda row: ", ".join(filter(None, row)), axis=1)
            yield f"slopes_{slug}", _forest(rows, model, names, "Slope on the probit scale")
    if len(curves := section.regressor_curves) and "reversal" in curve_axes(analysis.trials()):
        curves = run.section(ModelComparison).of_headlines(curves)
        yield "reversal_states", aligned_states(curves, layout)


def contrast_forest(contrasts: pd.DataFrame, model: Model, by: str | None = None) -> Figure:
    rows = contrasts[contrasts["kind"] != "slopes"]
    rows = rows.assign(series=rows[by]) if by else rows
    return _forest(rows, model, contrast_rows(rows), "Difference in population means")


def _forest(table: pd.DataFrame, model: Model, rows: pd.Series, xlabel: str) -> Figure:
    titles = {
        name: f"{capital(each.meaning)} ({each.symbol.replace(' ', '\N{NO-BREAK SPACE}')})"
        for name, each in model.quantities.items()
    }
    table = table.assign(
        panel=table["parameter"].map(titles),
        row=rows,
        filled=table["credible"] & table["headlined"],
    )
    return forest(table, f"{xlabel} ({model.label})")


def estimates(model: Model, section: Parameters, layout: Layout) -> Figure:
    """Participants' posterior means, under each population mean and its HDI."""
    groups = section.group_parameters.rename(columns={"hdi_low": "low", "hdi_high": "high"})
    people = section.participant_parameters
    figure, grid = panels(len(model.quantities), height=2.3)
    for axes, (name, quantity) in zip(grid, model.quantities.items(), strict=True):
        own = people[people["parameter"] == name]
        layout.dots(axes, groups[groups["parameter"] == name], own, "mean")
        axes.set_title(caption(capital(quantity.meaning), 28))
        axes.set_ylabel(f"{quantity.symbol} ({model.label})")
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
