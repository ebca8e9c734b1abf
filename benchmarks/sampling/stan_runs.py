"""flexfit as a contestant, and the cost of any Stan program's gradient."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel
from flexfit.inference.pilot import run_pilot
from flexfit.inference.stan_data import stan_data

from benchmarks.sampling.outcome import Outcome, summarise
from flexfit.config.models import Sampling
from flexfit.inference.chains import Settings
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.sampler import LADDER, fit_hierarchy
from flexfit.models.compiler import executable
from flexfit.models.play import stan_json

PLAIN = Settings("non-centred", adapt_delta=0.8, warmup=250, guided=False)


def gradient_seconds(program: CmdStanModel, data: dict[str, Any], trials: int) -> float:
    """Steps too short to turn back fill every tree, so the output's cost is negligible."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data.json").write_bytes(stan_json(data))
        run = program.sample(
            Path(scratch, "data.json"),
            chains=1,
            seed=1,
            inits=0.5,
            iter_warmup=0,
            iter_sampling=max(2, 200_000 // trials),
            adapt_engaged=False,
            step_size=1e-5,
            max_treedepth=6,
            show_progress=False,
        )
        (seconds,) = re.findall(r" (\S+) seconds \(Sampling\)", Path(run.csv_files[0]).read_text())
        return float(seconds) / (run.method_variables()["n_leapfrog__"] + 1).sum()


def own_gradient_seconds(hierarchy: Hierarchy) -> float:
    data = stan_data(hierarchy, run_pilot(hierarchy, np.random.default_rng(0)))
    program = CmdStanModel(exe_file=executable(hierarchy.model, "fit"))
    return gradient_seconds(program, data, len(hierarchy.series.choice))


def run(hierarchy: Hierarchy, seed: int, plain: bool, short: bool) -> Outcome:
    """A default fit, with its pilot, diagnostics and any further rounds; or one short round."""
    sampling = Sampling(max_rounds=1, draws=250) if plain or short else Sampling()
    fit = fit_hierarchy(hierarchy, sampling, seed, ladder=[PLAIN] if plain else LADDER)
    posterior = fit.tree["posterior"]
    return summarise(
        posterior["mu"].to_numpy(),
        posterior["sigma"].to_numpy(),
        [posterior[name].to_numpy() for name in hierarchy.model.free],
        cpu_seconds=fit.tree.attrs["cpu_seconds"],
        gradient_seconds=own_gradient_seconds(hierarchy),
        divergences=fit.tree.attrs["divergences"],
        converged=None if plain or short else fit.converged,
    )
