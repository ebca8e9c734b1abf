"""Figures of the fit to card-sorting indices."""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import stats

from flexfit.analyses.section import Figures, Run
from flexfit.analyses.sorting_fit import SortingFit
from flexfit.analyses.sorting_replication import SortingReplication
from flexfit.report.style import GREY, PALETTE, legend, panels
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.memory import PARAMETERS

BLUE, ORANGE = PALETTE[:2]


def draw(section: SortingFit, run: Run) -> Figures:
    config, loaded = run.study.config.card_sorting, run.study.sorting
    assert config and loaded
    own, searched = section.own, run.section(SortingReplication)
    yield "posteriors", _posteriors(own, searched.best_fits, config.simulations.ranges.bounds())
    yield "indices", _indices(loaded.group_indices, own.predicted_indices, searched.model_vs_data)
    yield "silencing", _silencing(own.silencing)
    if len(own.contrasts):
        yield "contrasts", _contrasts(own.contrasts)


def _forest(labels: pd.Series, titles: dict[str, str], row: float = 0.28) -> tuple[Figure, dict]:
    """Side-by-side panels with a line for each distinct label, and the axes by title key."""
    names = [textwrap.fill(label, 32) for label in labels.unique()]
    figure, axes = panels(len(titles), len(titles), 0.7 + row * len(names), share_y=True)
    axes[0].set_yticks(range(len(names)), names)
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    for panel, title in zip(axes, titles.values(), strict=True):
        panel.set_title("\n".join(title.split(" ", 1)), fontsize=8)
        panel.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    return figure, dict(zip(titles, axes, strict=True))


def _intervals(axes: Axes, lines: Any, rows: pd.DataFrame, colour: str, **marker: Any) -> None:
    axes.hlines(lines, rows.hdi_low, rows.hdi_high, color=colour)
    marker.setdefault("marker", "o")
    axes.plot(rows["mean"], lines, ms=3.5, ls="", color=colour, **marker)


def _posteriors(
    tables: SortingFit, best_fits: pd.DataFrame, bounds: dict[str, tuple[float, float]]
) -> Figure:
    groups, reliable = tables.diagnostics.group, tables.diagnostics.reliable
    figure, axes = _forest(groups.where(reliable, groups + " (unreliable)"), PARAMETERS, row=0.36)
    lines = np.arange(len(groups))
    for parameter, panel in axes.items():
        edges = np.linspace(*bounds[parameter], 26)
        for line, (_, draws) in enumerate(tables.posterior_draws.groupby("group", sort=False)):
            counts = np.histogram(draws[parameter], edges)[0]
            heights = line - 0.55 * counts / counts.max()
            panel.stairs(heights, edges, baseline=line, fill=True, color=BLUE, alpha=0.25)
        estimates, best = (
            table[table.parameter == parameter] for table in (tables.group_parameters, best_fits)
        )
        for label, chosen, face in (
            ("Posterior mean, 95% HDI", estimates.identified.to_numpy(), BLUE),
            ("Not identified", ~estimates.identified.to_numpy(), "white"),
        ):
            if chosen.any():
                _intervals(panel, lines[chosen], estimates[chosen], BLUE, mfc=face, label=label)
        panel.plot(best.best, lines + 0.18, "^", ms=3.5, color=ORANGE, label="Single best fit")
        panel.set_xlim(bounds[parameter])
    legend(figure)
    return figure


def _contrasts(contrasts: pd.DataFrame) -> Figure:
    labels = contrasts.contrast.where(contrasts.reliable, contrasts.contrast + " (unreliable)")
    figure, axes = _forest(labels, PARAMETERS, row=0.32)
    for parameter, panel in axes.items():
        rows = contrasts[contrasts.parameter == parameter]
        lines = np.arange(len(rows))
        panel.axvline(0, color=GREY, lw=0.6)
        ends = rows.simultaneous_low, rows.simultaneous_high
        panel.hlines(lines, *ends, color=BLUE, alpha=0.25, lw=5, label="Simultaneous interval")
        _intervals(panel, lines, rows, BLUE, label="Posterior mean, 95% HDI")
        panel.set_xlabel("Difference")
    legend(figure)
    return figure


def _indices(observed: pd.DataFrame, predicted: pd.DataFrame, searched: pd.DataFrame) -> Figure:
    groups = observed.group.drop_duplicates()
    margin = stats.t.ppf(0.975, observed.n - 1) * observed.sd / np.sqrt(observed.n)
    observed = observed.assign(
        hdi_low=observed["mean"] - margin, hdi_high=observed["mean"] + margin
    )
    best = searched.assign(mean=lambda t: t.model_mean, hdi_low=np.nan, hdi_high=np.nan)
    sources = (
        (observed, "Data: mean, 95% CI", "black", "s", -0.22),
        (predicted, "Posterior mean, 95% HDI", BLUE, "o", 0),
        (best, "Agents at the single best fit", ORANGE, "^", 0.22),
    )
    figure, axes = _forest(groups, INDICES, row=0.36)
    for measure, panel in axes.items():
        for table, label, colour, marker, offset in sources:
            rows = table[table.measure == measure]
            lines = pd.Index(groups).get_indexer(rows.group) + offset
            _intervals(panel, lines, rows, colour, marker=marker, label=label)
        panel.set_xlabel(f"Mean {measure}")
    legend(figure)
    return figure


def _silencing(silencing: pd.DataFrame) -> Figure:
    figure, axes = _forest(silencing.group, INDICES)
    for measure, panel in axes.items():
        rows = silencing[silencing.measure == measure]
        panel.axvline(0, color=GREY, lw=0.6)
        label = "Silenced (λ = 0) minus intact: posterior mean, 95% HDI"
        _intervals(panel, np.arange(len(rows)), rows, BLUE, label=label)
        panel.set_xlabel(f"Change in {measure}")
    legend(figure)
    return figure
