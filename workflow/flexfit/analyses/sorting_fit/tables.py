"""From groups' indices and the table of simulations to the tables of results."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.design import Contrast, cell_contrasts
from flexfit.analyses.section import Run
from flexfit.analyses.sorting_fit import SortingFit, fitting
from flexfit.analyses.summaries import simultaneous_intervals, summarise
from flexfit.config.card_sorting import CardSorting, Procedure
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.group_tables import factor_levels
from flexfit.tasks.card_sorting.memory import PARAMETERS, silenced
from flexfit.tasks.card_sorting.simulation import Draws, simulate

MODEL = "inner_speech"
RESAMPLES = 20_000  # simultaneous intervals reach far into the tails
SAVED_DRAWS = 2000
SILENCED_DRAWS = 500


def compute(run: Run) -> SortingFit:
    loaded, config, groups = (
        run.study.sorting,
        run.study.config.card_sorting,
        run.study.config.groups,
    )
    assert loaded and config
    table, fit_rng = run.sessions(), fitting.stream(run.study.config.seed, "fit")
    samples, levels = (
        fitting.group_samples(loaded.group_indices),
        factor_levels(loaded.groups, groups),
    )
    posteriors = {name: fitting.posterior(sample, table.prior) for name, sample in samples.items()}
    rows = {name: fit.resample(RESAMPLES, fit_rng) for name, fit in posteriors.items()}
    draws = {name: table.prior.parameters[chosen] for name, chosen in rows.items()}
    diagnostics = _diagnostics(posteriors)
    trusted = set(diagnostics.group[diagnostics.reliable])

    return SortingFit(
        **dict(loaded),
        diagnostics=diagnostics,
        group_parameters=_group_parameters(draws, config),
        posterior_draws=_stack(
            {g: pd.DataFrame(d[:SAVED_DRAWS], columns=list(PARAMETERS)) for g, d in draws.items()}
        ),
        predicted_indices=_stack(
            {g: _by_index(table.prior.means[chosen]) for g, chosen in rows.items()}
        ),
        contrasts=_contrasts(cell_contrasts(levels, groups.contrast), draws, trusted),
        silencing=_stack(
            {g: _silencing(d, table.prior, config.procedure, fit_rng) for g, d in draws.items()}
        ),
    )


def _stack(by_group: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_group, names=["group", None]).reset_index(level=0).reset_index(drop=True)


def _by_index(draws: NDArray) -> pd.DataFrame:
    return pd.DataFrame({"measure": list(INDICES), **summarise(draws.astype(float))})


def _diagnostics(posteriors: dict[str, fitting.Posterior]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "group": group,
            "model": MODEL,
            "p_fit": fit.p_fit,
            "fits": fit.fits,
            "effective_draws": round(fit.effective_draws),
            "reliable": fit.fits and round(fit.effective_draws) >= fitting.LEAST_EFFECTIVE_DRAWS,
        }
        for group, fit in posteriors.items()
    )


def _group_parameters(draws: dict[str, NDArray], config: CardSorting) -> pd.DataFrame:
    names = {"model": MODEL, "parameter": list(PARAMETERS)}
    table = _stack({group: pd.DataFrame(names | summarise(d)) for group, d in draws.items()})
    widths = {name: high - low for name, (low, high) in config.simulations.ranges.bounds().items()}
    share = (table.hdi_high - table.hdi_low) / table.parameter.map(widths)
    return table.assign(share_of_range=share, identified=share <= fitting.IDENTIFIED_WITHIN)


def _contrasts(
    contrasts: list[Contrast], draws: dict[str, NDArray], trusted: set[str]
) -> pd.DataFrame:
    """All contrasts of all parameters, as one family for the simultaneous intervals."""
    table = pd.DataFrame(
        [
            (contrast.name, contrast.is_simple, MODEL, name, trusted.issuperset(contrast.weights))
            for contrast in contrasts
            for name in PARAMETERS
        ],
        columns=["contrast", "simple", "model", "parameter", "reliable"],
    )
    if table.empty:
        return table
    differences = np.hstack(
        [sum(weight * draws[group] for group, weight in c.weights.items()) for c in contrasts]
    )
    low, high = simultaneous_intervals(differences)
    return table.assign(
        **summarise(differences),
        p_positive=(differences > 0).mean(axis=0),
        simultaneous_low=low,
        simultaneous_high=high,
        credible=table.reliable & ((low > 0) | (high < 0)),
    )


def _silencing(
    draws: NDArray, prior: Draws, procedure: Procedure, rng: np.random.Generator
) -> pd.DataFrame:
    """The posterior of the change in each expected index when λ is set to 0."""
    parameters, seed = draws[:SILENCED_DRAWS], rng.integers(2**32)
    # The same decks and random numbers on both sides cancel much of the simulation error.
    intact, silent = (
        simulate(agents, prior.sessions, procedure, np.random.default_rng(seed)).means
        for agents in (parameters, silenced(parameters))
    )
    return _by_index(silent - intact).assign(
        intact=intact.mean(axis=0, dtype=float), silenced=silent.mean(axis=0, dtype=float)
    )
