"""Power against the number of participants."""

import pandas as pd
from matplotlib.figure import Figure

from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.section import Figures, Run
from flexfit.models.cards import Model
from flexfit.report.style import GREY, colours, legend, name_ticks, panels


def draw(section: PowerAnalysis, run: Run) -> Figures:
    config = run.study.config.power
    assert config
    yield "power", power_curves(section.power, run.study.models[config.model], list(config.effect))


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
