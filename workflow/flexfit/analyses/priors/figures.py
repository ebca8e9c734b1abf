"""Observed behaviour against what the priors expect."""

from flexfit.analyses.priors import PriorChecks
from flexfit.analyses.section import Figures, Run
from flexfit.report.style import PALETTE, interval, legend, name_ticks, panels
from flexfit.tasks import MEASURES


def draw(section: PriorChecks, run: Run) -> Figures:
    cells = list(section.prior_predictive.groupby("measure", sort=False))
    figure, grid = panels(len(cells))
    for axes, (measure, rows) in zip(grid, cells, strict=True):
        interval(axes, range(len(rows)), rows, color=PALETTE[0], label="Expected by the priors")
        axes.axhline(rows["observed"].iloc[0], color="black", lw=1, label="Observed")
        axes.set(ylabel=MEASURES[str(measure)], ylim=(0, None))
        name_ticks(axes, [run.study.labels[model] for model in rows["model"]])
    legend(figure)
    yield "prior_predictive", figure
