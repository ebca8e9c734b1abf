"""For notebooks: load trials, fit, simulate, and open a run's results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from flexfit.analyses.loading import load_study
from flexfit.config.models import Sampling
from flexfit.config.section import read_yaml
from flexfit.config.simulation import Simulation
from flexfit.config.study import Config
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.inference.cohorts import simulate_cohort
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import load_model
from flexfit.report.spreadsheets import read_result


def load_trials(config: str | Path | dict[str, Any]) -> pd.DataFrame:
    """The validated, tidy trials that a config (a file or a mapping) describes."""
    if isinstance(config, dict):
        study = load_study(Config.parse(config, "config"))
    else:
        study = load_study(Config.parse(read_yaml(Path(config)), str(config)))
    if not study.analyses:
        raise FlexfitError("The config has no `data` section of reversal-learning trials.")
    return study.main.cohort.trials


def fit(
    trials: pd.DataFrame,
    model: str | dict[str, Any],
    seed: int = 1,
    cores: int = 1,
    **sampling: int,
) -> xr.DataTree:
    """Fit one group's tidy trials. The ArviZ tree has its diagnostics in `attrs`.

    `model` is written as an entry of `models`, and `sampling` takes that section's keys.
    """
    if (count := trials["group"].nunique()) != 1:
        raise FlexfitError(
            f"These trials hold {count} groups; select one, as each has its own fit."
        )
    if (trials.groupby("series").cumcount() != trials["position"]).any() or not trials[
        "series"
    ].is_monotonic_increasing:
        raise FlexfitError("Keep each series whole and in order, as load_trials gives them.")
    series = Trials.from_frame(trials)
    hierarchy = Hierarchy(load_model(model), series, np.zeros((len(series.participants), 0)))
    return fit_hierarchy(hierarchy, Sampling.parse(sampling, "sampling"), seed, cores).tree


def simulate(
    model: str | dict[str, Any],
    parameters: dict[str, dict[str, float]],
    participants: int,
    task: dict[str, Any],
    seed: int = 1,
) -> pd.DataFrame:
    """Tidy trials of a simulated group, from each free parameter's `mean` and `sd`."""
    group = {"model": model, "parameters": parameters, "size": participants}
    design = Simulation.parse({"task": task, "groups": [group], "seed": seed}, "simulate")
    return simulate_cohort(design)["trials"]


@dataclass(frozen=True)
class Results:
    tables: dict[str, pd.DataFrame]
    fits: dict[str, xr.DataTree]  # by path under fits/, without .nc; read on demand


def open_results(folder: str | Path = "results") -> Results:
    tables, fits = Path(folder, "tables"), Path(folder, "fits")
    if not tables.is_dir():
        raise FlexfitError(f"{folder} holds no results. Run snakemake first.")
    return Results(
        {path.stem: read_result(path) for path in sorted(tables.glob("[!.]*.csv"))},
        {
            path.relative_to(fits).with_suffix("").as_posix(): xr.open_datatree(
                path, engine="h5netcdf"
            )
            for path in sorted(fits.rglob("[!.]*.nc"))
        },
    )
