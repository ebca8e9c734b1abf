"""A finished fit, and its form on disk: an ArviZ data tree in NetCDF."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy import stats
from scipy.special import ndtr

from flexfit import __version__
from flexfit.files import written_whole
from flexfit.inference.chains import STATISTICS, Stretch
from flexfit.inference.density import States
from flexfit.inference.hierarchy import Hierarchy, Population
from flexfit.inference.quantities import population_moments, probits

FORMAT_VERSION = 2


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

        It has a condition axis even where the study has no conditions. Conditions that share
        an effect have the same draws.
        """
        variable = self.tree["posterior"][name]
        array = variable.to_numpy().reshape(-1, *variable.shape[2:])
        array = array[thinning(len(array), count)]
        return array if "condition" in variable.dims else array[..., None]

    def by_chain(self, draws: NDArray, *dims: str) -> xr.DataArray:
        """Labels what was worked out from evenly thinned draws with their chains and numbers."""
        posterior = self.tree["posterior"]
        chains, numbers = posterior["chain"].to_numpy(), posterior["draw"].to_numpy()
        draws = draws.reshape(len(chains), -1, *draws.shape[1:])
        labels = {"chain": chains, "draw": numbers[thinning(len(numbers), draws.shape[1])]}
        return xr.DataArray(draws, labels, ("chain", "draw", *dims))

    def population(self, count: int | None = None) -> Population:
        hierarchy = self.hierarchy
        parameter, condition = hierarchy.parameter_of, hierarchy.condition_of
        mu, sigma = (self.draws(name, count)[:, parameter, condition] for name in ("mu", "sigma"))
        factor = sigma[..., None] * np.eye(hierarchy.n_effects)
        if hierarchy.n_conditions > 1:
            rows = self.draws("correlation", count)[:, parameter, condition][..., condition]
            correlation = rows * np.equal.outer(parameter, parameter)
            factor = factor @ np.linalg.cholesky(correlation + 1e-10 * np.eye(len(parameter)))
        slope = np.zeros((*mu.shape, 0))
        if hierarchy.covariates.size:
            slope = self.draws("slope", count).mT[:, parameter, condition]
        share = np.full(len(mu), hierarchy.fixed_guess_share)
        if "guess_share" in hierarchy.model.quantities:
            share = self.draws("population_mean", count)[:, -1, 0]
        return Population(mu, slope, factor, share)

    def effects(self, count: int | None = None) -> NDArray:
        """Participants' effects on the probit scale, as (participant, draw, effect)."""
        hierarchy = self.hierarchy
        free = np.stack([self.draws(name, count) for name in hierarchy.model.free], axis=-1)
        by_condition = probits(hierarchy.model, free).swapaxes(0, 1)
        return np.ascontiguousarray(
            by_condition[..., hierarchy.condition_of, hierarchy.parameter_of]
        )

    def log_prior(self, count: int | None = None) -> NDArray:
        """Of the population, up to a constant. That of the correlations is uniform."""
        return self._log_prior[thinning(self.n_draws, count)]

    @cached_property
    def _log_prior(self) -> NDArray:
        hierarchy, population = self.hierarchy, self.population()
        location, scale = hierarchy.priors[0].T
        normal = hierarchy.pack(population)[:, : len(location)]
        found = -0.5 * np.square((normal - location) / scale).sum(axis=1)
        if (share := hierarchy.model.guess_share) and not share.fixed:
            found += stats.beta.logpdf(population.guess_share, *share.prior)
        return found

    def guess_chances(self, count: int) -> NDArray:
        """That each series is a guess, as (series, draw). For models with the `guessing` part."""
        return self.hierarchy.guess_chances(self.effects(count), self.population(count).guess_share)

    @cached_property
    def n_draws(self) -> int:
        sizes = self.tree["posterior"].sizes
        return sizes["chain"] * sizes["draw"]


def _variables(hierarchy: Hierarchy, states: States) -> dict[str, tuple[tuple[str, ...], NDArray]]:
    """The posterior's variables and their dimensions, with chains end to end."""
    model, cells = hierarchy.model, hierarchy.cells
    population = hierarchy.unpack(states.population)
    mean, sd = population_moments(hierarchy, population, hierarchy.covariates)
    sigma = population.sigma
    by_parameter = ("parameter", "condition")
    variables: dict[str, tuple[tuple[str, ...], NDArray]] = {
        "mu": (by_parameter, population.mu[:, cells]),
        "sigma": (by_parameter, sigma[:, cells]),
        "population_mean": (("quantity", "condition"), mean),
        "population_sd": (("quantity", "condition"), sd),
    }
    if hierarchy.covariates.size:
        variables["slope"] = ("parameter", "covariate", "condition"), population.slope[:, cells].mT
    if hierarchy.n_conditions > 1:
        correlation = population.covariance / (sigma[:, :, None] * sigma[:, None, :])
        blocks = correlation[:, cells[:, :, None], cells[:, None]]
        variables["correlation"] = ((*by_parameter, "other_condition"), blocks)
    for own, (name, parameter) in zip(cells, model.free.items(), strict=True):
        low, high = parameter.range
        values = low + (high - low) * ndtr(states.effects[..., own], dtype=np.float32)
        variables[name] = (("participant", "condition"), values)
    return variables


def thinning(available: int, count: int | None) -> NDArray | slice:
    """An index that takes at most `count` of the draws, evenly."""
    if count is None or count >= available:
        return slice(None)
    return np.arange(count) * available // count
