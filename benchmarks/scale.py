"""Cost per trial and peak memory by stage: python -m benchmarks.scale [PEOPLExTRIALS ...]

Each cohort is one simulated group, which CU fits in one round. The first is the usual size.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.sampling.cohorts import hierarchy_of, trials_of
from benchmarks.sampling.stan_runs import own_gradient_seconds
from benchmarks.stages import stages


def run_workflow(cohort: str, draws: int) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        trials_of(cohort, "cu", 7)[["participant", "choice", "outcome", "correct_option"]].to_csv(
            folder / "trials.csv", index=False
        )
        coding = {"options": [1, 0], "outcomes": {"win": 1, "loss": -1}}
        config = {
            "results": str(folder / "results"),
            "simulated": True,
            "data": {"trials": str(folder / "trials.csv"), **coding},
            "models": ["cu"],
            "sampling": {"draws": draws, "max_rounds": 1},
        }
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        command = ["snakemake", "--cores", "1", "--nolock", "--configfile", folder / "config.yaml"]
        subprocess.run(command, check=True, capture_output=True)
        print(pd.read_csv(folder / "results/tables/diagnostics.csv").iloc[0].to_dict())
        return stages(folder / "results").drop("compile")[["seconds", "peak_mb"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohorts", nargs="*", default=["572x80", "5720x80", "100x2000"])
    parser.add_argument("--draws", type=int, default=1000)
    arguments = parser.parse_args()
    for cohort in arguments.cohorts:
        table = run_workflow(cohort, arguments.draws)
        for model in ("cu", "ewa"):
            hierarchy = hierarchy_of(cohort, model, "flexfit", 7)
            table.loc[f"one gradient of {model}", "seconds"] = own_gradient_seconds(hierarchy)
        table["us_per_trial"] = 1e6 * table["seconds"] / len(hierarchy.series.choice)
        print(cohort, table.to_string(float_format="{:.4g}".format), sep="\n", flush=True)


if __name__ == "__main__":
    main()
