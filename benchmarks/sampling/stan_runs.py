"""flexfit as a contestant, and the cost of any Stan program's gradient."""

import resource
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from benchmarks.sampling.outcome import Outcome, summarise
from flexfit.config.models import Sampling
from flexfit.inference.density import Density
from flexfit.inference.guides import first_guess, learn_guide
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.sampler import fit_hierarchy
from flexfit.models.compiler import sampler

STEPS = 63  # of a tree that is six deep


def gradient_seconds(
    program: str | Path, data: dict[str, Any] | bytes, trials: int, library: Path | None = None
) -> float:
    """CPU time of a step of NUTS. Steps too short to turn back fill every tree.

    It is the difference between a long run and a short one, so that starting up does not count.
    """
    if isinstance(data, dict):
        data = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)
    draws, spent = max(4, 1_500_000 // trials), []
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data.json").write_bytes(data)
        if library:
            Path(scratch, "model.so").symlink_to(library)
        for count in (1, 1 + draws):
            arguments = (
                f"sample num_warmup=0 num_samples={count} thin={count} adapt engaged=0 "
                "algorithm=hmc engine=nuts max_depth=6 stepsize=1e-5 init=0.5 "
                "data file=data.json random seed=1"
            )
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            subprocess.run(
                [program, *arguments.split()], cwd=scratch, check=True, capture_output=True
            )
            spent.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return (spent[1] - spent[0]) / (draws * (STEPS + 1))


def own_gradient_seconds(hierarchy: Hierarchy) -> float:
    guide = learn_guide(hierarchy, first_guess(hierarchy, 50, np.random.default_rng(0)))
    density = Density(hierarchy, guide)
    data = {
        "n_variables": density.size,
        "n_numbers": len(density.numbers),
        "numbers": density.numbers,
    }
    return gradient_seconds(
        sampler(), data, len(hierarchy.series.choice), hierarchy.likelihood.library
    )


def run(hierarchy: Hierarchy, seed: int) -> Outcome:
    """A default fit, with its search for modes, warm-up, diagnostics and any further rounds."""
    fit = fit_hierarchy(hierarchy, Sampling(), seed)
    posterior, attrs = fit.tree["posterior"], fit.tree.attrs
    return summarise(
        posterior["mu"].to_numpy(),
        posterior["sigma"].to_numpy(),
        cpu_seconds=attrs["cpu_seconds"],
        gradient_seconds=attrs["sampler_seconds"] / attrs["gradients"],
        divergences=attrs["divergences"],
        converged=fit.converged,
    )
