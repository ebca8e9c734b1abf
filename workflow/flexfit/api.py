"""For notebooks: load trials, fit, simulate, and open a run's results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr
from pandas.api.types import is_numeric_dtype

from flexfit.analyses.arviz_groups import arviz_groups
from flexfit.analyses.loading import load_study
from flexfit.config.models import Covariate, Sampling
from flexfit.config.section import read_yaml
from flexfit.config.simulation import Simulation
from flexfit.config.study import Config
from flexfit.data.cohort import Cohort
from flexfit.data.covariates import standardise
from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.inference.cohorts import simulate_cohort
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.leave_one_out import score_fit
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.cards import load_model
from flexfit.report.spreadsheets import read_result
from flexfit.tables import NO_TABLE


def load_trials(config: str | Path | dict[str, Any]) -> pd.DataFrame:
    """The validated, tidy trials that a config (a file or a mapping) describes."""
    settings = config if isinstance(config, dict) else read_yaml(Path(config))
    study = load_study(Config.parse(settings, "config" if settings is config else str(config)))
    if not study.analyses:
        raise FlexfitError("The config has no `data` section of reversal-learning trials.")
    return study.main.cohort.trials


def fit(
    trials: pd.DataFrame,
    model: str | dict[str, Any],
    seed: int = 1,
    cores: int = 1,
    covariates: pd.DataFrame | None = None,
    **sampling: int,
) -> xr.DataTree:
    """Fit one group's tidy trials. The ArviZ tree has its diagnostics in `attrs`.

    `model` is written as an entry of `models`, and `sampling` takes that section's keys.
    `covariates` is indexed by participant, and its columns that are not numeric are categories.
    """
    if (count := trials["group"].nunique()) != 1:
        raise FlexfitError(
            f"These trials hold {count} groups; select one, as each has its own fit."
        )
    in_order = trials.groupby("series").cumcount() == trials["position"]
    if not (in_order.all() and trials["series"].is_monotonic_increasing):
        raise FlexfitError("Keep each series whole and in order, as load_trials gives them.")
    series, settings = Trials.from_frame(trials), Sampling.parse(sampling, "sampling")
    terms = _standardised(NO_TABLE if covariates is None else covariates, series.participants)
    loaded = load_model(model, series.options, series.inputs)
    hierarchy = Hierarchy(loaded, series, terms.to_numpy(float), tuple(terms))
    found = fit_hierarchy(hierarchy, settings, seed, cores)
    # Scoring gives the log-likelihood, which refits would not change.
    score_fit(found, settings.model_copy(update={"max_refits": 0}), seed)
    found.tree.update(arviz_groups(found, seed).children)
    return found.tree


def _standardised(covariates: pd.DataFrame, people: list[str]) -> pd.DataFrame:
    if len(covariates.columns) and (absent := set(people) - set(covariates.index)):
        raise FlexfitError(f"covariates has no row for {min(absent)!r}. Index it by ID, as text.")
    own = covariates.reindex(people)
    named = [{"column": c, "categorical": not is_numeric_dtype(own[c])} for c in own]
    cohort = Cohort(NO_TABLE, own.astype(str).assign(group="the group"))
    return standardise(cohort, [Covariate.parse(each, "covariates") for each in named])


def simulate(
    model: str | dict[str, Any],
    parameters: dict[str, dict[str, Any]],
    participants: int,
    task: dict[str, Any],
    seed: int = 1,
    **runs: Any,
) -> pd.DataFrame:
    """Tidy trials of a simulated group, from each free parameter's `mean` and `sd`.

    `runs` takes `conditions`, `carry_over`, `condition_correlation` and `inputs`, as `power` does.
    """
    group = {"model": model, "parameters": parameters, "size": participants}
    design = Simulation.parse({"task": task, "groups": [group], "seed": seed} | runs, "simulate")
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
