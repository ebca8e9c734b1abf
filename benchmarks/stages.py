"""Time and memory by stage: python benchmarks/stages.py RESULTS [SNAKEMAKE ARGUMENT...]

With Snakemake's arguments it runs the workflow first. Without, it reads a finished run's logs.
"""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd


def stages(results: Path) -> pd.DataFrame:
    """By the clock, since Snakemake's count of CPU time misses short chains."""
    jobs = pd.concat(
        pd.read_csv(path, sep="\t").assign(stage=path.stem.split("-")[0])
        for path in (results / "work" / "logs").glob("*.tsv")
    )
    return jobs.groupby("stage").agg(
        jobs=("s", "size"), seconds=("s", "sum"), longest=("s", "max"), peak_mb=("max_rss", "max")
    )


if __name__ == "__main__":
    results, *arguments = sys.argv[1:]
    if arguments:
        started = time.monotonic()
        subprocess.run(["snakemake", *arguments, "--config", f"results={results}"], check=True)
        print(f"Wall time: {time.monotonic() - started:.1f} s")
    print(stages(Path(results)).round(1).to_string())
