"""Tables of one fit's estimates, and flags for those that need care."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.analyses.parameters import Estimates
from flexfit.analyses.summaries import summarise
from flexfit.inference.causes import BOUND_WIDTH, piled_up
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.posterior import Posterior
from flexfit.inference.quantities import quantities
from flexfit.tables import NO_TABLE

PRIOR_DOMINATES = 0.7  # posterior SD over prior SD: the data did not halve the variance


def labelled(draws: NDArray, **labels: list[str]) -> pd.DataFrame:
    """A row of summaries for each cell of `draws`, whose later axes have these labels."""
    index = pd.MultiIndex.from_product(list(labels.values()), names=list(labels))
    return pd.DataFrame(summarise(draws.reshape(len(draws), -1)), index).reset_index()


def estimate_tables(fit: Posterior, frame: pd.DataFrame | None = None) -> Estimates:
    """The group's tidy `frame` labels its runs, without which there is no table of guesses."""
    hierarchy = fit.hierarchy
    model, conditions = hierarchy.model, hierarchy.series.conditions
    cells = {"parameter": list(model.quantities), "condition": conditions}
    group = labelled(fit.draws("population_mean"), **cells)
    group["population_sd"] = fit.draws("population_sd").mean(axis=0).ravel()
    levels = group[list(cells)].assign(level=_own_levels(hierarchy, group))
    guesses = NO_TABLE
    if model.guess_share and frame is not None:
        runs = frame.loc[frame["position"] == 0, ["participant", "condition", "run"]]
        guesses = runs.assign(chance_of_guess=fit.guess_chances(1000).mean(axis=1))
    shared = (levels["level"] != levels["condition"]) & (levels["parameter"] != "guess_share")
    return Estimates(
        group_parameters=_by_level(hierarchy, group),
        participant_parameters=_by_level(hierarchy, _participants(fit)),
        parameter_flags=_flags(fit),
        parameter_levels=levels[shared] if shared.any() else NO_TABLE,
        reliability=_reliability(fit) if len(hierarchy.pairs[0]) else NO_TABLE,
        guesses=guesses,
    )


def _own_levels(hierarchy: Hierarchy, table: pd.DataFrame) -> list[str]:
    level = {
        name: dict(zip(hierarchy.series.conditions, hierarchy.levels(name), strict=True))
        for name in hierarchy.model.quantities
    }
    return [level[name][at] for name, at in table[["parameter", "condition"]].to_numpy()]


def _by_level(hierarchy: Hierarchy, table: pd.DataFrame) -> pd.DataFrame:
    """With one row where conditions share a parameter. The rows that remain keep their index."""
    keys = table.columns.intersection(["participant", "parameter", "condition"])
    return table.assign(condition=_own_levels(hierarchy, table)).drop_duplicates(keys)


def _reliability(fit: Posterior) -> pd.DataFrame:
    hierarchy, (later, earlier) = fit.hierarchy, fit.hierarchy.pairs
    parameter, condition = hierarchy.parameter_of[later], hierarchy.condition_of
    draws = fit.draws("correlation")[:, parameter, condition[earlier], condition[later]]
    rows = [
        (*hierarchy.effect_labels[first], hierarchy.effect_labels[second][1])
        for first, second in zip(earlier, later, strict=True)
    ]
    table = pd.DataFrame(rows, columns=["parameter", "condition", "other_condition"])
    return table.assign(**summarise(draws))


def _participants(fit: Posterior) -> pd.DataFrame:
    model, series = fit.hierarchy.model, fit.hierarchy.series
    free = {name: fit.draws(name, 4000) for name in model.free}
    tables = []
    for first in range(0, len(series.participants), 500):
        some = slice(first, first + 500)
        columns = [
            free[name][:, some] if name in free else np.float32(parameter.fixed or 0)
            for name, parameter in model.parameters.items()
        ]
        values = quantities(model, np.stack(np.broadcast_arrays(*columns), axis=-1))
        table = labelled(
            np.stack(list(values.values()), axis=-1),
            participant=series.participants[some],
            condition=series.conditions,
            parameter=list(values),
        )
        # Someone who lacks a condition has only the population's guess for it.
        tables.append(table[np.repeat(series.answered[some].ravel() > 0, len(values))])
    return pd.concat(tables, ignore_index=True)


def _flags(fit: Posterior) -> pd.DataFrame:
    rows = []
    spread = fit.draws("mu").std(axis=0).max(axis=1)
    for (name, parameter), sd in zip(fit.hierarchy.model.free.items(), spread, strict=True):
        if (ratio := sd / parameter.mu_scale) > PRIOR_DOMINATES:
            detail = f"the population's centre keeps {ratio:.0%} of its prior SD"
            rows.append((name, "prior dominates", detail))
        margin = BOUND_WIDTH * (parameter.range[1] - parameter.range[0])
        for bound, share in piled_up(fit, name).items():
            detail = f"about {share:.0%} of participants lie within {margin:g} of {bound:g}"
            rows.append((name, "piled up at a bound", detail))
    return pd.DataFrame(rows, columns=["parameter", "flag", "detail"])
