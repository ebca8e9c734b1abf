"""python -m benchmarks.sampling.gradients: a gradient and compiling, beside 0.2.0 and NumPyro."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.sampling import stan_runs
from benchmarks.sampling.cohorts import ROOT, hierarchy_of
from benchmarks.sampling.cores import each_on_a_core

RELEASE = "232eaf9"
MODELS = ("rw", "cu", "rp", "ewa", "hgf", "hgf_theta")  # the quick example has the first four
COHORTS = ("25x80", "126x80", "1260x80", "10x2000", "dezfouli2019")

# These run under either version's package.
COMPILE = """
import json, os, sys
from flexfit.models import compiler
from flexfit.models.cards import load_model
spent = []
for model in map(load_model, sys.argv[1:]):
    before = sum(os.times()[:4])
    if hasattr(compiler, "executable"):
        compiler.executable(model, "fit"), compiler.executable(model, "play")
    else:
        from flexfit.models.kernel import generate
        compiler.sampler(), compiler.library(generate(model).source)
    spent.append(sum(os.times()[:4]) - before)
print(json.dumps(spent))
"""
OLD_DATA = """
import pickle, sys
import numpy as np
from flexfit.fitting.hierarchy import Hierarchy
from flexfit.fitting.importance import GaussianLikelihood
from flexfit.fitting.pilot import Pilot
from flexfit.fitting.stan_data import stan_data
from flexfit.models.cards import load_model
from flexfit.models.compiler import executable
from flexfit.models.play import stan_json
from flexfit.models.series import Series
found = {}
for name, fields in pickle.load(sys.stdin.buffer).items():
    h = Hierarchy(load_model(name), Series(*fields), np.zeros((len(fields[0]), 0)))
    ones, size = np.ones((len(fields[0]), h.n_effects)), h.n_effects
    likelihood = GaussianLikelihood(0 * ones, ones[..., None] * np.eye(size))
    mode, factor = np.repeat([0, 0.5], size), 0.1 * np.eye(2 * size)
    pilot = Pilot(mode, factor, likelihood, -ones, 2.5 * ones, ones)
    found[name] = executable(h.model, "fit"), stan_json(stan_data(h, pilot))
pickle.dump(found, sys.stdout.buffer)
"""


def _under(checkout: Path, cache: Path, script: str, *arguments: str, given: bytes = b"") -> bytes:
    settings = os.environ | {"PYTHONPATH": str(checkout / "workflow"), "FLEXFIT_CACHE": str(cache)}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(
        command, env=settings, input=given, stdout=subprocess.PIPE, check=True
    ).stdout


def compile_seconds(scratch: Path, version: str) -> list[float]:
    checkout = scratch if version == "0.2.0" else ROOT
    return json.loads(_under(checkout, scratch / version, COMPILE, *MODELS[:5]))


def time_cohort(scratch: Path, cohort: str) -> list[dict]:
    from benchmarks.sampling import numpyro_peer

    hierarchies = {model: hierarchy_of(cohort, model, "flexfit", 1) for model in MODELS}
    fields = {}
    for model, hierarchy in hierarchies.items():
        t = hierarchy.series
        signs = np.array([0, 1, -1], np.int8)[t.choice]
        fields[model] = (
            t.participants,
            t.conditions,
            t.participant,
            t.condition,
            t.length,
            signs,
            t.outcome,
        )
    old = pickle.loads(_under(scratch, scratch / "0.2.0", OLD_DATA, given=pickle.dumps(fields)))
    return [
        {
            "cohort": cohort,
            "model": model,
            "now": 1e6 * stan_runs.own_gradient_seconds(hierarchy),
            "0.2.0": 1e6
            * stan_runs.gradient_seconds(*old[model], 2 * len(hierarchy.series.choice)),
            "NumPyro": 1e6 * numpyro_peer.gradient_seconds(hierarchy),
        }
        for model, hierarchy in hierarchies.items()
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        archive = subprocess.run(
            ["git", "archive", RELEASE], cwd=ROOT, stdout=subprocess.PIPE, check=True
        )
        subprocess.run(["tar", "-xC", scratch], input=archive.stdout, check=True)
        versions = ["0.2.0", "now"]
        spent = each_on_a_core(partial(compile_seconds, scratch), versions, 2)
        print("CPU seconds to compile, in this order from an empty cache")
        print(pd.DataFrame(spent, versions, MODELS[:5]).round(1), flush=True)
        found = each_on_a_core(partial(time_cohort, scratch), list(COHORTS), 2)
    table = pd.DataFrame([row for rows in found for row in rows]).set_index(["cohort", "model"])
    ratios = table[["0.2.0", "NumPyro"]].rdiv(table["now"], axis=0).add_prefix("of ")
    print("Microseconds for a gradient", table.join(ratios).round(2).to_string(), sep="\n")
    print(np.exp(np.log(ratios).groupby("cohort", sort=False).mean()).round(2))


if __name__ == "__main__":
    main()
