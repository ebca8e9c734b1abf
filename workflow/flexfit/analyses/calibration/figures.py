"""The truth's ranks among the posterior draws."""

import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

from flexfit.analyses.calibration import DRAWS, CalibrationTests
from flexfit.analyses.section import Figures, Run
from flexfit.files import slugs
from flexfit.report.style import GREY, PALETTE, caption, panels

BINS = 10


def draw(section: CalibrationTests, run: Run) -> Figures:
    for name, slug in slugs(run.study.models).items():
        yield f"calibration_{slug}", rank_histograms(section.of_model(name).calibration_ranks)


def rank_histograms(ranks: pd.DataFrame) -> Figure:
    cells = list(ranks.groupby("quantity", sort=False)["rank"])
    figure, grid = panels(len(cells), columns=4, height=1.3, share_y=True)
    for axes, (quantity, rank) in zip(grid, cells, strict=True):
        axes.hist(rank, BINS, range=(0, DRAWS + 1), color=PALETTE[5])
        axes.axhspan(*stats.binom.interval(0.99, len(rank), 1 / BINS), color=GREY, alpha=0.2, lw=0)
        axes.set_title(caption(str(quantity), 26), fontsize=8)
    figure.supxlabel("Rank of the truth among the posterior draws", fontsize=8)
    figure.supylabel("Replicates", fontsize=8)
    return figure
