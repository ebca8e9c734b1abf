"""A finished fit, and its form on disk: an ArviZ data tree in NetCDF."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.special import ndtr

from flexfit import __version__
from flexfit.files import written_whole
from flexfit.inference.chains import STATISTICS, Stretch
from flexfit.inference.density import States
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.quantities import population_moments, probits

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Posterior:
    hierarchy: Hierarchy
    tree: xr.DataTree

    @classmethod
    def from_draws(cls, hierarchy: Hierarchy, chains: list[Stretch]) -> Self:
        model, series = hierarchy.model, hierarchy.series
        shape = (len(chains), len(chains[0]))
        variables = _variables(hierarchy, States.joined([chain.states for chain in chains]))
        posterior = xr.Dataset(
            {
                name: (("chain", "draw", *dims), array.reshape(*shape, *array.shape[1:]))
                for name, (dims, array) in variables.items()
            }
        )
        labels: dict[str, Any] = {
            "chain": range(shape[0]),
            "draw": range(shape[1]),
            "parameter": list(model.free),
            "quantity": list(model.quantities),
            "participant": series.participants,
            "condition": series.conditions,
            "other_condition": series.conditions,
            "covariate": list(hierarchy.covariate_names),
        }
        posterior = posterior.assign_coords({dim: labels[str(dim)] for dim in posterior.dims})
        if series.conditions == [""]:
            posterior = posterior.squeeze("condition", drop=True)
        statistics = xr.Dataset(
            {n: (("chain", "draw"), [chain.statistics[n] for chain in chains]) for n in STATISTICS},
            {dim: labels[dim] for dim in ("chain", "draw")},
        )
        statistics["diverging"] = statistics["diverging"].astype(bool)
        tree = xr.DataTree.from_dict({"posterior": posterior, "sample_stats": statistics})
        tree.attrs = {
            "format_version": FORMAT_VERSION,
            "flexfit_version": __version__,
            "model": model.model_dump_json(exclude={"file": True, "parts": {"__all__": {"file"}}}),
        }
        return cls(hierarchy, tree)

    @classmethod
    def load(cls, path: Path, hierarchy: Hierarchy, people: bool = True) -> Self:
        """With `people` false, only the group level, which is small."""
        skipped = [] if people else list(hierarchy.model.free)
        with xr.open_datatree(path, engine="h5netcdf", drop_variables=skipped) as tree:
            return cls(hierarchy, tree.load())

    def save(self, path: Path) -> None:
        with written_whole(path) as partial:
            # In memory first, because HDF5 reports a full disk by crashing.
            partial.write_bytes(self.tree.to_netcdf(engine="h5netcdf"))

    @property
    def converged(self) -> bool:
        return bool(self.tree.attrs["converged"])

    def draws(self, name: str, count: int | None = None) -> NDArray:
        """A variable with its chains end to end, evenly thinned to at most `count` draws.

        It has a condition axis even where the study has no conditions.
        """
        variable = self.tree["posterior"][name]
        array = variable.to_numpy().reshape(-1, *variable.shape[2:])
        array = array[thinning(len(array), count)]
        return array if "condition" in variable.dims or name == "slope" else array[..., None]

    def population(self, count: int | None = None) -> Population:
        sigma = self.draws("sigma", count)
        n_draws, n_free, n_conditions = sigma.shape
        blocks = sigma[..., None]
        if n_conditions > 1:
            stable = self.draws("correlation", count) + 1e-10 * np.eye(n_conditions)
            blocks = blocks * np.linalg.cholesky(stable)
        size = n_free * n_conditions
        factor = np.einsum("dpab,pq->dpaqb", blocks, np.eye(n_free)).reshape(-1, size, size)
        slope = np.zeros((n_draws, n_free, 0))
        if self.hierarchy.covariates.size:
            slope = self.draws("slope", count)
        mu = self.draws("mu", count).reshape(-1, size)
        share = np.full(n_draws, self.hierarchy.fixed_guess_share)
        if "guess_share" in self.hierarchy.model.quantities:
            share = self.draws("population_mean", count)[:, -1, 0]
        return Population(mu, slope[:, self.hierarchy.parameter_of], factor, share)

    def effects(self, count: int | None = None) -> NDArray:
        """Participants' effects on the probit scale, as (participant, draw, effect)."""
        model = self.hierarchy.model
        free = np.stack([self.draws(name, count) for name in model.free], axis=-1)
        effects = probits(model, free).transpose(1, 0, 3, 2)
        return effects.reshape(*effects.shape[:2], -1)

    def guess_chances(self, count: int) -> NDArray:
        """That each series is a guess, as (series, draw). For models with the `guessing` part."""
        return self.hierarchy.guess_chances(self.effects(count), self.population(count).guess_share)

    @cached_property
    def n_draws(self) -> int:
        sizes = self.tree["posterior"].sizes
        return sizes["chain"] * sizes["draw"]


def _variables(hierarchy: Hierarchy, states: States) -> dict[str, tuple[tuple[str, ...], NDArray]]:
    """The posterior's variables and their dimensions, with chains end to end."""
    model = hierarchy.model
    cells = (len(model.free), hierarchy.n_conditions)
    population = hierarchy.unpack(states.population)
    mean, sd = population_moments(model, population, hierarchy.covariates)
    sigma = population.sigma
    by_parameter = ("parameter", "condition")
    variables: dict[str, tuple[tuple[str, ...], NDArray]] = {
        "mu": (by_parameter, population.mu.reshape(-1, *cells)),
        "sigma": (by_parameter, sigma.reshape(-1, *cells)),
        "population_mean": (("quantity", "condition"), mean),
        "population_sd": (("quantity", "condition"), sd),
    }
    if hierarchy.covariates.size:
        variables["slope"] = (
            ("parameter", "covariate"),
            population.slope[:, hierarchy.cells[:, 0]],
        )
    if cells[1] > 1:
        correlation = population.covariance / (sigma[:, :, None] * sigma[:, None, :])
        blocks = np.einsum("dpapb->dpab", correlation.reshape(-1, *cells, *cells))
        variables["correlation"] = ((*by_parameter, "other_condition"), blocks)
    for column, (name, parameter) in enumerate(model.free.items()):
        low, high = parameter.range
        values = low + (high - low) * ndtr(
            states.effects[..., hierarchy.cells[column]], dtype=np.float32
        )
        variables[name] = (("participant", "condition"), values)
    return variables


def thinning(available: int, count: int | None) -> NDArray | slice:
    """An index that takes at most `count` of the draws, evenly."""
    if count is None or count >= available:
        return slice(None)
    return np.arange(count) * available // count
