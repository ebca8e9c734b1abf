"""The data block of the fit program."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.pilot import Pilot
from flexfit.models.cards import Model

# Starting a vector operation costs about as much as this many lanes of it.
OVERHEAD_IN_LANES = 60
MOST_LANES = 640  # a rule's vectors then stay in the processor's nearest cache
CACHE_BYTES = 10e6
FEWEST_GRID_LANES = 25  # below this, the overhead of the grid's extra operations outweighs it


def arrange_lanes(length: NDArray) -> NDArray:
    """Series by (block, lane), longest first, in the blocks that make a gradient cheapest.

    Each block is padded to its longest series. -1 marks a spare lane.
    """
    order = np.argsort(-length, kind="stable")

    def cost(width: int) -> int:
        return int((length[order[::width]] + 3).sum() * (width + OVERHEAD_IN_LANES))

    fewest = -(-len(order) // MOST_LANES)
    width = min((-(-len(order) // blocks) for blocks in range(fewest, fewest + 32)), key=cost)
    return np.pad(order, (0, -len(order) % width), constant_values=-1).reshape(-1, width)


def suits_grid(model: Model, steps: int, lanes: int) -> bool:
    """Whether stan/fit/grid.stan is faster, because Stan's record would outgrow the cache.

    It is an estimate and not a timing, so that a fit does not depend on the machine's load.
    """
    bytes_per_trial = 60 + 20 * model.rule.read_bytes().count(b";")
    return bytes_per_trial * steps * lanes > CACHE_BYTES and lanes >= FEWEST_GRID_LANES


def stan_data(hierarchy: Hierarchy, pilot: Pilot) -> dict[str, Any]:
    model, series = hierarchy.model, hierarchy.series
    lanes = arrange_lanes(series.length)
    length = np.where(lanes < 0, 0, series.length[lanes])
    steps = length.max(axis=1)
    block = np.repeat(np.arange(len(lanes)), steps)
    position = np.concatenate([np.arange(count) for count in steps])[:, None]
    real = position < length[block]
    trial = np.where(real, series.offset[lanes][block] + position, 0)

    people = len(series.participants)
    parameters = model.parameters.values()
    # A fixed parameter may point at any effect, since its range has no width.
    free = np.cumsum([p.fixed is None for p in parameters]).clip(1) - 1
    effect = free[:, None] * hierarchy.n_conditions + series.condition[lanes][:, None, :]
    location, scale = hierarchy.normal_priors
    return {
        "n_lanes": lanes.shape[1],
        "n_blocks": len(lanes),
        "n_steps": steps.sum(),
        "block_edges": np.cumsum([0, *steps]),
        "choice": series.choice[trial] * real,
        "outcome": series.outcome[trial] * real,
        "uses_grid": int(suits_grid(model, *real.shape)),
        "n_parameters": len(parameters),
        "range_low": [p.range[0] if p.fixed is None else p.fixed for p in parameters],
        "range_width": [p.range[1] - p.range[0] if p.fixed is None else 0 for p in parameters],
        "effect_of_lane": effect * people + series.participant[lanes][:, None, :] + 1,
        "n_participants": people,
        "n_free": len(model.free),
        "n_conditions": hierarchy.n_conditions,
        "n_covariates": hierarchy.covariates.shape[1],
        "covariates": hierarchy.covariates.T,
        "n_normal": len(scale),
        "n_partial": len(hierarchy.partial_shapes),
        "prior_location": location,
        "prior_scale": scale,
        "partial_shape": hierarchy.partial_shapes,
        "pilot_mode": pilot.mode,
        "pilot_factor": pilot.factor,
        "bend_intercept": pilot.bend_intercept.T,
        "bend_slope": pilot.bend_slope.T,
        "pilot_shift": pilot.likelihood.shift.T,
        "pilot_precision": pilot.likelihood.precision.transpose(1, 2, 0),
    }
