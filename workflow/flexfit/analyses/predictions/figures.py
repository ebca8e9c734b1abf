"""Figures of what the models predict."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.behaviour import Behaviour
from flexfit.analyses.layout import Layout
from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.predictions import FREE, ONE_STEP, Predictions
from flexfit.analyses.section import Figures, Run
from flexfit.report.style import caption, colours, interval, legend, name_ticks, offsets, panels
from flexfit.tasks import MEASURES

MARKERS = "osD^vP"


def draw(section: Predictions, run: Run) -> Figures:
    layout, labels, observed = Layout(run.study.main), run.study.labels, run.section(Behaviour)
    curves = section.predicted_curves.merge(observed.observed_curves)
    if observed.first_is_correct:
        curves = curves.query("axis != 'trial' or step > 1")
    marks = curves["converged"].map({True: "", False: " (unconverged)"})
    curves = curves.assign(label=curves["model"].map(labels) + marks)
    ahead = run.section(ModelComparison).of_headlines(curves[curves["method"] == ONE_STEP])
    yield "predictions", one_step_ahead(ahead, layout, observed.has_accuracy)
    if len(free := curves[curves["method"] == FREE]):
        yield "simulations", free_simulation(free, layout, labels, observed.has_accuracy)
    measures = section.predicted_behaviour
    for name, method in {"predicted_behaviour": ONE_STEP, "simulated_behaviour": FREE}.items():
        if len(rows := measures[measures["method"] == method]):
            yield name, predicted_measures(rows, layout, labels)


def one_step_ahead(predicted: pd.DataFrame, layout: Layout, has_accuracy: bool) -> Figure:
    """`predicted` has one model per stratum, joined with the observed curves."""
    figure, cells = layout.curve_panels(predicted, has_accuracy)
    for axes, rows in cells:
        for level, line in rows.groupby("level", sort=False):
            colour, x = layout.colours[str(level)], line["step"]
            axes.fill_between(x, line["hdi_low"], line["hdi_high"], color=colour, alpha=0.3, lw=0)
            axes.plot(x, line["observed"], color=colour, lw=0.9, label=level)
        titles = [axes.get_title(), *map(caption, rows["label"].unique())]
        axes.set_title("\n".join(filter(None, titles)))
    if len(layout.colours) > 1:
        legend(figure)
    return figure


def free_simulation(
    simulated: pd.DataFrame, layout: Layout, labels: dict[str, str], has_accuracy: bool
) -> Figure:
    palette = colours(labels)
    figure, cells = layout.curve_panels(simulated, has_accuracy, by="group")
    for axes, rows in cells:
        for (model, label), line in rows.groupby(["model", "label"], sort=False):
            axes.plot(line["step"], line["mean"], color=palette[str(model)], lw=1, label=label)
        real = rows.drop_duplicates("step")
        axes.plot(real["step"], real["observed"], "k.", ms=3, label="Observed")
    legend(figure)
    return figure


def predicted_measures(table: pd.DataFrame, layout: Layout, labels: dict[str, str]) -> Figure:
    table, palette = layout.join(table[table["measure"] != "error_rate"], "group"), colours(labels)
    places, (shift, _) = pd.Index(table["panel"].unique()), offsets(labels)
    measures = list(table.groupby("measure", sort=False))
    figure, grid = panels(len(measures), columns=3 if len(places) < 5 else 2, height=2.0)
    for axes, (measure, rows) in zip(grid, measures, strict=True):
        for marker, (model, label) in zip(cycle(MARKERS), labels.items()):
            own = rows[rows["model"] == model]
            x = places.get_indexer(own["panel"]) + shift[model]
            interval(axes, x, own, color=palette[model], marker=marker, ms=3, label=label)
        real = rows.drop_duplicates("panel")
        x = places.get_indexer(real["panel"])
        axes.hlines(real["observed"], x - 0.45, x + 0.45, color="black", lw=1, label="Observed")
        axes.set_title(MEASURES[str(measure)])
        name_ticks(axes, [caption(place) for place in places])
    legend(figure)
    return figure
