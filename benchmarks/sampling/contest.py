"""python -m benchmarks.sampling.contest [--cohorts 126x80 ...] [--seeds 1] [--workers 2]"""

import argparse
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.sampling import hbayesdm, stan_runs
from benchmarks.sampling.cohorts import EXAMPLES, hierarchy_of
from benchmarks.sampling.cores import each_on_a_core
from benchmarks.sampling.outcome import Outcome

MODELS = ("cu", "rp", "ewa", "hgf")
# The last is 126x80 at hBayesDM's priors, against hBayesDM. The others are against NumPyro.
COHORTS = ("25x80", "ds000222", "126x80", "verharen2020", "10x2000", "1260x80", "hBayesDM")


class Entry(NamedTuple):
    cohort: str
    model: str
    priors: str
    seed: int
    peer: str


def compete(entry: Entry) -> dict:
    hierarchy = hierarchy_of(*entry[:4])
    ours = stan_runs.run(hierarchy, entry.seed)
    if entry.peer == "NumPyro":
        from benchmarks.sampling import numpyro_peer  # late, or SciPy would load JAX on our clock

        theirs: Outcome = numpyro_peer.run(hierarchy, entry.seed)
    else:
        theirs = hbayesdm.run(hierarchy, entry.seed)
    row = entry._asdict() | {
        "our_rate": ours.rate,
        "their_rate": theirs.rate,
        "times": ours.rate / theirs.rate,
        "our_seconds": ours.cpu_seconds,
        "their_seconds": theirs.cpu_seconds,
        "we_converged": ours.converged,
        "they_converged": theirs.converged,
        "max_z": np.abs(ours.group.z(theirs.group)).max(),
    }
    print(
        *(f"{value:.3g}" if isinstance(value, float) else value for value in row.values()),
        flush=True,
    )
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", nargs="+", default=[*COHORTS, *EXAMPLES])
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    todo = []
    for cohort, seed in product(arguments.cohorts, range(1, 1 + arguments.seeds)):
        if cohort == "hBayesDM":
            todo += [Entry("126x80", model, cohort, seed, cohort) for model in hbayesdm.PROGRAMS]
        else:
            models = EXAMPLES[cohort][1:] if cohort in EXAMPLES else arguments.models
            todo += [Entry(cohort, model, "flexfit", seed, "NumPyro") for model in models]
    table = pd.DataFrame(each_on_a_core(compete, todo, arguments.workers))
    print(table.to_string(float_format="{:.3g}".format))
    print(
        "Geometric means:", np.exp(np.log(table["times"]).groupby(table["peer"]).mean()).to_dict()
    )


if __name__ == "__main__":
    main()
