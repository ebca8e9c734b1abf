"""What users wait for, besides a run: python -m benchmarks.interfaces CONFIG [DESIGN]

CONFIG is a study that has been run. DESIGN is a cohort's design.yaml, for `flexfit simulate`.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import flexfit
from flexfit.config.section import read_yaml

TASK = {"trials": 80, "reversals_after": [40]}
LEARNERS = {name: {"mean": 0.3, "sd": 0.1} for name in ("eta", "beta", "alpha")}


def timed[T](label: str, call: Callable[[], T]) -> T:
    started = time.monotonic()
    result = call()
    print(f"{label:40} {time.monotonic() - started:6.1f} s", flush=True)
    return result


def command(label: str, *words: Any, folder: Path | None = None) -> None:
    timed(label, lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True))


def main(config: str, design: str | None = None) -> None:
    snakemake = ["snakemake", "--cores", "2", "--nolock"]
    study = [*snakemake, "--configfile", config]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "Snakefile").write_text("rule all:\n    input: []\n")
        subprocess.run(snakemake, cwd=folder, capture_output=True)  # loads Snakemake from disk
        command("snakemake, an empty workflow", *snakemake, folder=folder)
        command("snakemake check, first", *study, "--config", f"results={folder}", "--", "check")
        command("snakemake, nothing to do", *study)
        command("flexfit init", "flexfit", "init", folder / "study")
        if design:
            command("flexfit simulate", "flexfit", "simulate", shutil.copy(design, folder))

    timed("import flexfit, and its first use", lambda: flexfit.fit)
    trials = timed("load_trials", lambda: flexfit.load_trials(config))
    timed("open_results", lambda: flexfit.open_results(read_yaml(Path(config))["results"]))
    people = trials["participant"].nunique()
    timed(f"simulate, {people} people", lambda: flexfit.simulate("cu", LEARNERS, people, TASK))
    group = trials[trials["participant"].isin(trials["participant"].unique()[:100])]
    label = f"fit, {group['participant'].nunique()} people, cores=2"
    timed(label, lambda: flexfit.fit(group.assign(group="all"), "cu", cores=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
