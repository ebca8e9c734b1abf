"""hBayesDM's own Stan programs. They are GPL-3, so they are fetched at run time and not kept."""

import re
import subprocess
import sys
import tarfile
from typing import Any

import numpy as np
from cmdstanpy import CmdStanModel

from benchmarks.sampling.outcome import Outcome, summarise
from benchmarks.sampling.stan_runs import gradient_seconds
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.sampler import cpu_seconds
from flexfit.locations import cache

RELEASE = "hbayesdm-1.1.1"
PROGRAMS = {"cu": "prl_fictitious_woa", "rp": "prl_rp", "ewa": "prl_ewa"}
# Their names for our parameters, in the order of their mu_pr and sigma.
NAMES = {
    "cu": {"eta": "eta", "beta": "beta"},
    "rp": {"eta_pun": "Apun", "eta_rew": "Arew", "beta": "beta"},
    "ewa": {"phi": "phi", "rho": "rho", "beta": "beta"},
}
ADAPT_DELTA = 0.95  # hBayesDM's default
WARMUP, DRAWS = 150, 450  # its defaults are 1000 and 3000


def program(name: str) -> CmdStanModel:
    """In today's array syntax, and without generated quantities, which would only slow it."""
    folder = cache() / RELEASE
    archive, source = folder / f"{RELEASE}.tar.gz", folder / f"{name}.stan"
    if not archive.exists():
        pip = [
            sys.executable,
            "-m",
            "pip",
            "download",
            "--quiet",
            "--no-deps",
            "--no-binary=hbayesdm",
        ]
        subprocess.run([*pip, f"--dest={folder}", RELEASE.replace("-", "==")], check=True)
    if not source.exists():
        with tarfile.open(archive) as files:
            member = files.extractfile(f"{RELEASE}/hbayesdm/common/stan_files/{name}.stan")
            code = member.read().decode().partition("generated quantities")[0]
        code = re.sub(r"#include.*", "", code)
        old_array = r"\b((?:int|real|matrix)(?:<.*?>)?(?:\[[^]]*\])?) (\w+)(\[.*?\]);"
        source.write_text(re.sub(old_array, r"array\3 \1 \2;", code))
    return CmdStanModel(source)


def data_of(hierarchy: Hierarchy) -> dict[str, Any]:
    """Misses are dropped. Each run stands as a participant, which only timing may rely on."""
    series = hierarchy.series
    runs = [
        (choice[choice != 0], outcome[choice != 0])
        for choice, outcome in zip(
            *(np.split(a, series.offset[1:]) for a in (series.choice, series.outcome)), strict=True
        )
    ]
    length = [len(choice) for choice, _ in runs]
    choice, outcome = (
        np.array([np.pad(a, (0, max(length) - len(a))) for a in both])
        for both in zip(*runs, strict=True)
    )
    return {
        "N": len(runs),
        "T": max(length),
        "Tsubj": length,
        "choice": choice,
        "outcome": outcome,
    }


def time_gradient(hierarchy: Hierarchy) -> float:
    compiled = program(PROGRAMS[hierarchy.model.name])
    return gradient_seconds(
        compiled.exe_file, data_of(hierarchy), 100 * len(hierarchy.series.choice)
    )


def run(hierarchy: Hierarchy, seed: int) -> Outcome:
    assert len(hierarchy.series.length) == len(hierarchy.series.participants)
    order = [list(NAMES[hierarchy.model.name]).index(name) for name in hierarchy.model.free]
    return sample(PROGRAMS[hierarchy.model.name], data_of(hierarchy), order, seed)


def sample(name: str, data: dict[str, Any], order: list[int], seed: int) -> Outcome:
    """`order` has the place of each of our parameters among theirs."""
    compiled = program(name)
    started = cpu_seconds()
    fit = compiled.sample(
        data,
        chains=1,
        seed=seed,
        iter_warmup=WARMUP,
        iter_sampling=DRAWS,
        adapt_delta=ADAPT_DELTA,
        # Near the prior's centre, which stands in for its variational starting values.
        inits={"mu_pr": np.zeros(len(order)), "sigma": np.full(len(order), 0.2)},
        show_progress=False,
    )
    spent = cpu_seconds() - started
    return summarise(
        fit.stan_variable("mu_pr")[None][..., order],
        fit.stan_variable("sigma")[None][..., order],
        cpu_seconds=spent,
        gradient_seconds=gradient_seconds(compiled.exe_file, data, 100 * sum(data["Tsubj"])),
        divergences=int(fit.divergences.sum()),
    )
