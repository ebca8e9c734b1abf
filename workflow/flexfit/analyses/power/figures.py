"""Power against the number of participants."""

import pandas as pd

from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.power.findings import claims
from flexfit.analyses.section import Figures, Run
from flexfit.report.style import GREY, caption, colours, legend, name_ticks, panels


def draw(section: PowerAnalysis, run: Run) -> Figures:
    settings, table = run.study.config.power, claims(section, run)
    assert settings
    table = table.assign(people=table["n_other"] + table["n_reference"])
    table = table.sort_values(["people", "n_other"])
    names = table["n_other"].astype(str) + " + " + table["n_reference"].astype(str)
    table["place"], sizes = pd.factorize(names)
    palette = colours(f"{trials} trials" for trials in sorted(table["trials"].unique()))
    cells = table.groupby(["parameter", "where"], sort=False)
    figure, grid = panels(len(cells), height=2.5, share_y=True)
    for axes, ((name, where), own) in zip(grid, cells, strict=True):
        for (effect, trials), rows in own.groupby(["effect", "trials"]):
            x, y, colour = rows["place"], rows["rate"], palette[f"{trials} trials"]
            errors = [y - rows["rate_low"], rows["rate_high"] - y]
            style, label = ("o-", "") if effect else ("x:", ", no effect")
            axes.errorbar(x, y, errors, fmt=style, ms=4, c=colour, label=f"{trials} trials{label}")
        axes.axhline(0.05, color=GREY, lw=0.5)
        name_ticks(axes, list(sizes))
        symbol = run.study.models[settings.model].quantities[str(name)].symbol
        axes.set(title=caption(f"{symbol}{where and f', {where}'}"), ylim=(0, 1.02))
    figure.supxlabel("Participants in the two groups", fontsize=8)
    figure.supylabel("Chance of reporting a difference", fontsize=8)
    legend(figure)
    yield "power", figure
