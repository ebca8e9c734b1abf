"""python -m benchmarks.sampling.contest [--cohorts 126x80 ...] [--seeds 3] [--workers 2]"""

import argparse
import multiprocessing
import os
import resource
import shutil
import sys
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from cmdstanpy import CmdStanModel

from benchmarks.sampling import hbayesdm, stan_runs
from benchmarks.sampling.cohorts import hierarchy_of
from benchmarks.sampling.outcome import Outcome
from flexfit.locations import cache
from flexfit.models.compiler import executable

MODELS = ("cu", "rp", "ewa")
# On these, hBayesDM would take hours. Its rate is projected, and the runs are short.
LARGE = ("1260x80", "dezfouli2019", "10x2000")
# From its own start, NumPyro stays in a minor mode there, so it is given flexfit's pilot for free.
TWO_MODES = ("dezfouli2019",)
MOST_HBAYESDM_SEEDS = 3  # it takes longer than the others together
# The number of seeds for each cohort.
COHORTS = {"126x80": 7, "defaults": 3, **dict.fromkeys(LARGE, 1), "ds000222": 3, "25x80": 3}
COHORTS["extensions"] = 1


class Entry(NamedTuple):
    cohort: str
    model: str
    priors: str
    seed: int
    contestant: str


def entries(cohorts: list[str], n_seeds: int | None) -> list[Entry]:
    found = []
    for cohort in cohorts:
        peers = ["flexfit", "NumPyro"]
        seeds = range(1, 1 + (n_seeds or COHORTS.get(cohort, 3)))
        if cohort == "defaults":
            cases = product(["126x80"], MODELS, ["flexfit"], seeds, peers)
        elif cohort == "extensions":
            models = ["hgf", "covariate", "conditions", "own"]
            cases = product(["25x80"], models, ["flexfit"], seeds, ["flexfit", "plain"])
        elif cohort in LARGE:
            cases = product([cohort], MODELS, ["hBayesDM"], seeds, peers)
        else:
            cases = product([cohort], MODELS, ["hBayesDM"], seeds, [*peers, "hBayesDM"])
        found += [Entry(*case) for case in cases]
    return [e for e in found if e.contestant != "hBayesDM" or e.seed <= MOST_HBAYESDM_SEEDS]


def compete(entry: Entry, cores: Any) -> tuple[Outcome, float, float]:
    """In a process of its own, on one core. Also gives peak MB, and hBayesDM's gradient time."""
    core = cores.get()
    try:
        os.sched_setaffinity(0, {core})
        if entry.contestant != "NumPyro":
            sys.modules.pop("jax", None)  # or SciPy loads it on the clock, where it is installed
        hierarchy, short = hierarchy_of(*entry[:4]), entry.cohort in LARGE
        if entry.contestant == "NumPyro":
            from benchmarks.sampling import numpyro_peer

            outcome = numpyro_peer.run(hierarchy, entry.seed, short, entry.cohort in TWO_MODES)
        elif entry.contestant == "hBayesDM":
            outcome = hbayesdm.run(hierarchy, entry.seed)
        else:
            outcome = stan_runs.run(hierarchy, entry.seed, entry.contestant == "plain", short)
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(w).ru_maxrss for w in whose) / 1024
        projects = entry.contestant == "NumPyro" and short
        theirs = hbayesdm.time_gradient(hierarchy) if projects else np.nan
        print(*entry, f"{outcome.rate:.3g} per s in {outcome.cpu_seconds:.0f} s", flush=True)
        return outcome, peak, theirs
    finally:
        cores.put(core)


def tabulate(results: dict[Entry, tuple[Outcome, float, float]]) -> pd.DataFrame:
    rows = []
    for entry, (outcome, peak, theirs) in results.items():
        ours = results[entry._replace(contestant="flexfit")][0]
        rows.append(
            entry._asdict()
            | {
                "gradient_us": 1e6 * outcome.gradient_seconds,
                "ess_per_s": outcome.rate,
                "flexfit_times": ours.rate / outcome.rate,
                "peak_mb": peak,
                "divergences": outcome.divergences,
                "unconverged": outcome.converged is False,
                "max_group_z": np.abs(ours.group.z(outcome.group)).max(),
                "rms_people_z": np.sqrt(np.mean(ours.people.z(outcome.people) ** 2)),
            }
        )
        if not np.isnan(theirs):
            # The same non-centred form, so NumPyro's count of gradients at hBayesDM's price.
            rate = outcome.group.ess.min() / (outcome.gradients * theirs)
            figures = {
                "gradient_us": 1e6 * theirs,
                "ess_per_s": rate,
                "flexfit_times": ours.rate / rate,
            }
            rows.append(entry._asdict() | {"contestant": "hBayesDM, projected"} | figures)
    medians = dict.fromkeys(["gradient_us", "ess_per_s", "flexfit_times", "rms_people_z"], "median")
    worst = dict.fromkeys(["max_group_z", "peak_mb", "divergences", "unconverged"], "max")
    cases = pd.DataFrame(rows).groupby(["cohort", "priors", "model", "contestant"], sort=False)
    return cases.agg(medians | worst).join(cases["flexfit_times"].agg(["min", "max"]))


def hgf_gradients() -> str:
    hierarchy = hierarchy_of("126x80", "hgf", "flexfit", 1)
    source = cache() / "hgf_loop.stan"
    shutil.copy2(Path(__file__).with_name(source.name), source)
    loop = stan_runs.gradient_seconds(CmdStanModel(source), hbayesdm.data_of(hierarchy), 20_000)
    ours = stan_runs.own_gradient_seconds(hierarchy)
    return f"HGF gradient at 126x80: {1e6 * ours:.0f} us, and {1e6 * loop:.0f} us as a loop"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", nargs="+", default=list(COHORTS))
    parser.add_argument("--seeds", type=int)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    todo = entries(arguments.cohorts, arguments.seeds)
    for model in dict.fromkeys(entry.model for entry in todo):
        card = hierarchy_of("25x80", model, "flexfit", 1).model
        executable(card, "fit"), executable(card, "play")
        if model in MODELS:
            hbayesdm.program(hbayesdm.PROGRAMS[model])

    os.environ["OMP_NUM_THREADS"] = "1"
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(arguments.workers, maxtasksperchild=1) as pool:
        cores = manager.Queue()
        for core in sorted(os.sched_getaffinity(0))[: arguments.workers]:
            cores.put(core)
        results = pool.starmap(compete, [(entry, cores) for entry in todo], chunksize=1)
    print(tabulate(dict(zip(todo, results, strict=True))).to_string(float_format="{:.3g}".format))
    if "extensions" in arguments.cohorts:
        print(hgf_gradients())


if __name__ == "__main__":
    main()
