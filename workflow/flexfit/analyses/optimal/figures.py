"""Each model's optimum, and how it moves with β."""

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.optimal import Optima, searchable
from flexfit.analyses.optimal.tables import ALL_GROUPS
from flexfit.analyses.section import Figures, Run
from flexfit.files import slugs
from flexfit.models.cards import Model
from flexfit.report.style import GREY, PALETTE, colours, legend, panels


def draw(section: Optima, run: Run) -> Figures:
    for model in searchable(run.study):
        own, slug = section.of_model(model.name), slugs(run.study.models)[model.name]
        yield f"optimal_{slug}", optimum(model, own.optimal_parameters, own.optimal_surface)


def optimum(model: Model, optimal: pd.DataFrame, surface: pd.DataFrame) -> Figure:
    names = list(optimal["parameter"].unique())
    symbols = [model.parameters[name].symbol for name in names]
    groups = optimal[optimal["group"] != ALL_GROUPS]
    palette = colours(groups["group"])
    figure, (left, right) = panels(2, height=2.7)
    if len(names) == 2:
        mean = surface.groupby(["y", "x"])["accuracy"].mean().unstack()
        shading = left.contourf(mean.columns, mean.index, mean, 12, cmap="Greys_r", alpha=0.7)
        figure.colorbar(shading, ax=left, label="Accuracy, mean over groups", format="%.2f")
    for group, rows in groups.groupby("group", sort=False):
        colour = palette[str(group)]
        estimate, best = list(rows["estimate"]), list(rows["optimum"])
        if len(names) == 1:
            line = surface[surface["group"] == group]
            left.plot(line["x"], line["accuracy"], color=colour)
            estimate += list(rows["accuracy_at_estimate"])
            best += list(rows["accuracy_at_optimum"])
        left.plot(*estimate, "o", color=colour, mec="black", ms=5, label=group, clip_on=False)
        left.plot(*best, "*", color=colour, mec="black", mew=0.5, ms=9, clip_on=False)
    left.plot([], [], "*", color="white", mec="black", mew=0.5, ms=9, label="Optimum")
    left.set(xlabel=symbols[0], ylabel=[*symbols, "Accuracy"][1], title=model.label)
    for name, symbol, marker in zip(names, symbols, "sD", strict=False):
        sweep = optimal[(optimal["group"] == ALL_GROUPS) & (optimal["parameter"] == name)]
        colour = GREY if marker == "D" else PALETTE[6]
        right.plot(
            sweep["beta"], sweep["optimum"], marker=marker, ms=3.5, color=colour, clip_on=False
        )
        right.annotate(
            symbol,
            (sweep["beta"].iloc[-1], sweep["optimum"].iloc[-1]),
            (5, -2),
            textcoords="offset points",
            color=colour,
        )
    right.set(
        xlabel="β",
        ylabel="Optimal value",
        ylim=model.parameters[names[0]].range,
        title="The optimum at other β",
    )
    legend(figure)
    return figure
