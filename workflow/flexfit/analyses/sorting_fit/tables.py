"""From groups' indices and the table of simulations to the tables of results."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.claims import RISK
from flexfit.analyses.convergence import Convergence
from flexfit.analyses.design import Contrast, cell_contrasts
from flexfit.analyses.parameters import Parameters
from flexfit.analyses.section import Run
from flexfit.analyses.sorting_fit import SortingFit, fitting
from flexfit.analyses.summaries import simultaneous_intervals, summarise
from flexfit.config.card_sorting import CardSorting, Procedure
from flexfit.config.study import INNER_SPEECH
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.memory import PARAMETERS, silenced
from flexfit.tasks.card_sorting.simulation import Draws, simulate

RESAMPLES = 20_000  # simultaneous intervals reach far into the tails
SAVED_DRAWS = 2000
SILENCED_DRAWS = 500


def compute(run: Run) -> SortingFit:
    loaded, config = run.study.sorting, run.study.config
    assert loaded and config.card_sorting
    prior, rng = run.sessions().prior, np.random.default_rng([config.seed, 1])
    samples, procedure = fitting.group_samples(loaded.group_indices), config.card_sorting.procedure
    posteriors = {name: fitting.posterior(sample, prior) for name, sample in samples.items()}
    rows = {name: fit.resample(RESAMPLES, rng) for name, fit in posteriors.items()}
    draws = {name: prior.parameters[chosen] for name, chosen in rows.items()}
    diagnostics, estimates = _diagnostics(posteriors), _group_parameters(draws, config.card_sorting)
    compared = cell_contrasts(loaded.levels(config.groups.by), config.groups.contrast)
    shared = {
        "diagnostics": diagnostics,
        "group_parameters": estimates,
        "contrasts": _contrasts(compared, draws, estimates.merge(diagnostics)),
    }
    for kind in [kind for kind in (Convergence, Parameters) if run.has(kind)]:
        for name, theirs in run.section(kind).present().items():
            if name in shared:
                shared[name] = pd.concat([theirs, shared[name]], ignore_index=True)
    predicted = _stack({group: _by_index(prior.means[chosen]) for group, chosen in rows.items()})
    observed = loaded.group_indices.set_index(["group", "measure"])["mean"].rename("observed")
    return SortingFit(
        **shared,
        posterior_draws=_stack(
            {g: pd.DataFrame(d[:SAVED_DRAWS], columns=list(PARAMETERS)) for g, d in draws.items()}
        ),
        predicted_indices=predicted.join(observed, on=["group", "measure"]),
        silencing=_stack({g: _silencing(d, prior, procedure, rng) for g, d in draws.items()}),
    )


def _stack(by_group: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(by_group, names=["group", None]).reset_index(level=0).reset_index(drop=True)


def _by_index(draws: NDArray) -> pd.DataFrame:
    return pd.DataFrame({"measure": list(INDICES), **summarise(draws.astype(float))})


def _diagnostics(posteriors: dict[str, fitting.Posterior]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "group": group,
            "model": INNER_SPEECH,
            "p_fit": fit.p_fit,
            "fits": fit.fits,
            "effective_draws": round(fit.effective_draws),
            "reliable": fit.fits and round(fit.effective_draws) >= fitting.LEAST_EFFECTIVE_DRAWS,
        }
        for group, fit in posteriors.items()
    )


def _group_parameters(draws: dict[str, NDArray], config: CardSorting) -> pd.DataFrame:
    names = {"model": INNER_SPEECH, "parameter": list(PARAMETERS)}
    table = _stack({group: pd.DataFrame(names | summarise(d)) for group, d in draws.items()})
    widths = {name: high - low for name, (low, high) in config.simulations.ranges.bounds().items()}
    share = (table.hdi_high - table.hdi_low) / table.parameter.map(widths)
    return table.assign(share_of_range=share, identified=share <= fitting.IDENTIFIED_WITHIN)


def _contrasts(
    contrasts: list[Contrast], draws: dict[str, NDArray], verdicts: pd.DataFrame
) -> pd.DataFrame:
    """One family for the simultaneous intervals. A verdict must hold for all of a row's groups."""
    table = pd.DataFrame(
        {"contrast": c.name, "simple": c.is_simple, "model": INNER_SPEECH, "parameter": name}
        | dict(own[own.group.isin(list(c.weights))][["reliable", "identified"]].all())
        for c in contrasts
        for name, own in verdicts.groupby("parameter", sort=False)
    )
    if table.empty:
        return table
    differences = np.hstack(
        [sum(weight * draws[group] for group, weight in c.weights.items()) for c in contrasts]
    )
    low, high = simultaneous_intervals(differences, 1 - RISK["parameters"])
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
