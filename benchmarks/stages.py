"""Time and memory by stage: python benchmarks/stages.py RESULTS [SNAKEMAKE ARGUMENT...]

With Snakemake's arguments it runs the workflow first. Without, it reads a finished run's logs.
"""

import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd


def stages(results: Path) -> pd.DataFrame:
    rows = [
        (log.stem.split("-")[0], *map(float, found))
        for log in (results / "work" / "logs").glob("*.log")
        for found in re.findall(r"Took (\S+) s and (\S+) CPU s.* (\d+) MB", log.read_text())
    ]
    table = pd.DataFrame(rows, columns=["stage", "seconds", "cpu", "mb"]).groupby("stage")
    return table.agg(
        jobs=("cpu", "size"),
        cpu_seconds=("cpu", "sum"),
        longest=("seconds", "max"),
        peak_mb=("mb", "max"),
    )


if __name__ == "__main__":
    results, *arguments = sys.argv[1:]
    if arguments:
        started = time.monotonic()
        subprocess.run(["snakemake", *arguments, "--config", f"results={results}"], check=True)
        print(f"Wall time: {time.monotonic() - started:.1f} s")
    print(stages(Path(results)).round(1).to_string())
