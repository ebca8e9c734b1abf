"""What the chains did, in each fit that missed the standard."""

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

from flexfit.analyses.convergence import Convergence
from flexfit.analyses.section import Figures, Run
from flexfit.inference.causes import Traced, at_fault, group_level, trade_off
from flexfit.inference.posterior import Posterior
from flexfit.report.style import GREY, PALETTE, caption, legend, panels

WORST = 3  # quantities shown
BINS = 15
DIVERGENT: dict = {"color": "black", "ls": "", "label": "Divergent"}


def draw(_: Convergence, run: Run) -> Figures:
    """Figures are numbered by their fit's row in `diagnostics`."""
    for row, fit in enumerate(run.fits().values(), 1):
        if not fit.converged:
            group = group_level(fit)
            faulty = at_fault(fit, group)
            shown = {quantity.label: quantity for quantity in faulty + group}
            yield f"chains_{row}", traces_and_ranks(fit, list(shown.values())[:WORST])
            # The cause rests on participants too, whose draws are not here.
            suspects = set(
                fit.hierarchy.model.free if "trade off" in fit.tree.attrs["cause"] else ()
            )
            if pair := trade_off(fit, suspects | {quantity.parameter for quantity in faulty}):
                yield f"pairs_{row}", pairs(fit, *pair[:3])


def traces_and_ranks(fit: Posterior, quantities: list[Traced]) -> Figure:
    diverging = fit.tree["sample_stats"]["diverging"].to_numpy()
    figure, grid = panels(2 * len(quantities), columns=2, height=1.6)
    for trace, ranked, quantity in zip(grid[::2], grid[1::2], quantities, strict=True):
        draws = quantity.draws
        ranks = rankdata(draws).reshape(draws.shape) / draws.size
        for chain, colour in enumerate(PALETTE[: len(draws)]):
            trace.plot(draws[chain], color=colour, lw=0.4, alpha=0.7, rasterized=True)
            heights, edges = np.histogram(ranks[chain], BINS, (0, 1), density=True)
            ranked.stairs(heights, edges, baseline=None, color=colour, label=f"Chain {chain + 1}")
        if diverging.any():
            trace.plot(np.nonzero(diverging)[1], draws[diverging], marker="x", ms=4, **DIVERGENT)
        trace.set_title(caption(quantity.label, 50))
        ranked.axhline(1, color=GREY, lw=0.6, ls=":")
        ranked.set(title=f"R-hat {quantity.rhat:.3f}, ESS {quantity.ess:.0f}", ylabel="Density")
        ranked.set_ylim(0, max(2, ranked.get_ylim()[1]))
    grid[-2].set_xlabel("Draw")
    grid[-1].set_xlabel("Rank among all chains' draws")
    legend(figure)
    return figure


def pairs(fit: Posterior, first: str, second: str, condition: int) -> Figure:
    """The two parameters' population centres against each other, and their spreads."""
    diverging = fit.tree["sample_stats"]["diverging"].to_numpy()
    columns = [list(fit.hierarchy.model.free).index(name) for name in (first, second)]
    figure, grid = panels(2, columns=2, height=2.8)
    for axes, (name, symbol) in zip(grid, {"mu": "μ", "sigma": "σ"}.items(), strict=True):
        x, y = fit.draws(name)[:, columns, condition].T.reshape(2, *diverging.shape)
        for chain, colour in enumerate(PALETTE[: len(x)]):
            axes.plot(x[chain], y[chain], ".", color=colour, ms=2.5, mew=0, rasterized=True)
        if diverging.any():
            axes.plot(x[diverging], y[diverging], marker="x", ms=4, **DIVERGENT)
        axes.set(xlabel=f"{symbol} of {first}", ylabel=f"{symbol} of {second}")
        axes.set_title(caption(fit.hierarchy.series.conditions[condition]))
    legend(figure)
    return figure
