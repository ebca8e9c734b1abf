"""Figures of what the models predict."""

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.layout import Layout, label_curve
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.predictions import FREE, ONE_STEP, Predictions
from flexfit.analyses.section import Figures, Run
from flexfit.report.style import caption, colours, interval, legend, name_ticks, offsets, panels
from flexfit.tasks.bandits import MEASURES

MARKERS = "osD^vP"


def draw(section: Predictions, run: Run) -> Figures:
    layout, labels, observed = Layout(run.study.main), run.study.labels, run.section(Behaviour)
    curves = section.predicted_curves.merge(observed.observed_curves)
    ahead = curves[curves["method"] == ONE_STEP].merge(run.section(ModelComparison).best)
    yield "predictions", one_step_ahead(ahead, layout, labels, observed.has_accuracy)
    if len(free := curves[curves["method"] == FREE]):
        yield "simulations", free_simulation(free, layout, labels, observed.has_accuracy)
    measures = section.predicted_behaviour
    for name, method in {"predicted_behaviour": ONE_STEP, "simulated_behaviour": FREE}.items():
        yield name, predicted_measures(measures[measures["method"] == method], layout, labels)


def one_step_ahead(
    predicted: pd.DataFrame, layout: Layout, labels: dict[str, str], has_accuracy: bool
) -> Figure:
    """`predicted` has one model per group, joined with the observed curves."""
    figure, cells = layout.curve_panels(predicted)
    for axes, rows in cells:
        for level, line in rows.groupby("level", sort=False):
            colour = layout.colours[str(level)]
            axes.fill_between(
                line["step"],
                line["hdi_low"],
                line["hdi_high"],
                color=colour,
                alpha=0.3,
                lw=0,
                label=f"{level}: predicted",
            )
            axes.plot(
                line["step"], line["observed"], color=colour, lw=0.9, label=f"{level}: observed"
            )
        fits = rows.drop_duplicates("group")
        names = [
            labels[m] + ("" if ok else " (unconverged)")
            for m, ok in zip(fits["model"], fits["converged"], strict=True)
        ]
        each = [f"{level}: {name}" for level, name in zip(fits["level"], names, strict=True)]
        lines = [caption(line, 28) for line in (each if len(set(names)) > 1 else names[:1])]
        axes.set_title("\n".join(filter(None, [axes.get_title(), *lines])))
        label_curve(axes, rows["axis"].iloc[0], layout.chance, has_accuracy)
    legend(figure)
    return figure


def free_simulation(
    simulated: pd.DataFrame, layout: Layout, labels: dict[str, str], has_accuracy: bool
) -> Figure:
    palette = colours(labels)
    figure, cells = layout.curve_panels(simulated, by="group")
    for axes, rows in cells:
        for model, line in rows.groupby("model", sort=False):
            label = labels[str(model)] + ("" if line["converged"].all() else " (unconverged)")
            axes.plot(line["step"], line["mean"], color=palette[str(model)], lw=1, label=label)
        real = rows.drop_duplicates("step")
        axes.plot(real["step"], real["observed"], "k.", ms=3, label="Observed")
        label_curve(axes, rows["axis"].iloc[0], layout.chance, has_accuracy)
    legend(figure)
    return figure


def predicted_measures(table: pd.DataFrame, layout: Layout, labels: dict[str, str]) -> Figure:
    table, palette = layout.join(table[table["measure"] != "error_rate"], "group"), colours(labels)
    places, (shift, _) = pd.Index(table["panel"].unique()), offsets(labels)
    measures = list(table.groupby("measure", sort=False))
    figure, grid = panels(len(measures), columns=3 if len(places) < 5 else 2, height=2.3)
    for axes, (measure, rows) in zip(grid, measures, strict=True):
        for marker, (model, own) in zip(
            MARKERS * len(labels), rows.groupby("model", sort=False), strict=False
        ):
            x = places.get_indexer(own["panel"]) + shift[str(model)]
            interval(
                axes,
                x,
                own,
                color=palette[str(model)],
                marker=marker,
                ms=3,
                label=labels[str(model)],
            )
        real = rows.drop_duplicates("panel")
        x = places.get_indexer(real["panel"])
        axes.hlines(real["observed"], x - 0.45, x + 0.45, color="black", lw=1, label="Observed")
        axes.set_ylabel(MEASURES[str(measure)])
        name_ticks(axes, [caption(place) for place in places])
    legend(figure)
    return figure
