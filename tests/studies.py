"""Small simulated studies in a folder of their own, run as users run them."""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import yaml
from made_up import LEARNERS, TASK

import flexfit
from flexfit.cli import init
from flexfit.config.simulation import Simulation
from flexfit.simulation.cohorts import as_files, simulate_cohort

SNAKEMAKE = [str(Path(sys.executable).with_name("snakemake")), "--cores", "2"]


class Study:
    def __init__(self, folder, groups=("a", "b"), size=6, conditions=(), **config):
        self.folder = folder
        init(folder)
        betas = [{"mean": 1 + 2 * (i % 2), "sd": 0.3} for i in range(len(groups))]
        design = {
            "task": TASK,
            "conditions": list(conditions),
            "groups": [
                {
                    "labels": {"arm": name},
                    "size": size,
                    "model": "cu",
                    "parameters": LEARNERS | {"beta": beta},
                    "scores": {"iq": {"mean": 100, "sd": 15, "digits": 3}},
                }
                for name, beta in zip(groups, betas, strict=True)
            ],
        }
        files = as_files(simulate_cohort(Simulation.parse(design, "design")))
        self.trials, self.people = files["trials"], files["participants"]
        self.config = {
            "simulated": True,
            "data": {
                "trials": "trials.csv",
                "participants": "people.csv",
                "columns": {"condition": ["condition"] if conditions else []},
            },
            "groups": {"by": ["arm"], "contrast": {"arm": list(groups)}},
            "models": ["cu"],
            "sampling": {"draws": 400},
        } | config
        self.save()

    def save(self):
        self.trials.to_csv(self.folder / "trials.csv", index=False)
        self.people.to_csv(self.folder / "people.csv", index=False)
        (self.folder / "config/config.yaml").write_text(
            yaml.safe_dump(self.config, sort_keys=False)
        )

    def run(self, *arguments, succeeds=True, **options):
        done = subprocess.run(
            [*SNAKEMAKE, *arguments],
            cwd=self.folder,
            text=True,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            **options,
        )
        assert (done.returncode == 0) == succeeds, done.stdout
        return done.stdout

    def planned(self, *arguments, **options):
        """The jobs that a run would start, by rule."""
        counts = re.findall(
            r"^(\w+) +(\d+)$", self.run("--dry-run", *arguments, **options), re.MULTILINE
        )
        return Counter({rule: int(count) for rule, count in counts})

    def tables(self, results="results"):
        return flexfit.open_results(self.folder / results).tables

    def report(self):
        return (self.folder / "results/report.html").read_text()

    def numbers(self, results="results"):
        """The tables' bytes, but for the one that holds CPU time."""
        paths = (self.folder / results / "tables").glob("*.csv")
        return {path.name: path.read_bytes() for path in paths if path.name != "diagnostics.csv"}
