"""Small simulated studies in a folder of their own, run as users run them."""

import os
import re
import signal
import subprocess
import sys
from collections import Counter
from contextlib import chdir, contextmanager, nullcontext, suppress
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import yaml
from made_up import LEARNERS, TASK

import flexfit
from flexfit.cli import init
from flexfit.config.simulation import Simulation
from flexfit.config.study import Config
from flexfit.inference.cohorts import as_files, simulate_cohort
from flexfit.pipeline.plan import make_plan, read_settings

SNAKEMAKE = [str(Path(sys.executable).with_name("snakemake")), "--cores", "2"]

SHORT = {"draws": 50, "max_rounds": 1, "max_refits": 0}  # for tests that read no estimate


def _missing_jobs(plan, targets):
    """The jobs that lack an output, in order, with their arguments."""
    work = plan.work
    jobs, at = work.jobs, work.folder.joinpath
    found = [("check_study", at(f"plans/summary-{work.edition}.txt"))]
    for key in jobs["fits"]:
        found += [("fit_model", key, work.fit_file(key))]
        found += [("score_model", key, at(f"scores/{key}-{jobs['score_code']}.pickle"))]
    for name in jobs["predictions"]:
        outputs = at(f"predictions/{name}.pickle"), at(f"regressors/{name}.pickle")
        found += [("predict_choices", *name.split("-"), *outputs)]
    for target in targets:
        batches = jobs["validations"].get(target, [])
        found += [("run_batch", name, at(f"batches/{name}.pickle")) for name in batches]
    for name, job in jobs["sections"].items():
        if job["target"] in targets or at(job["tables"]) in plan.reported:
            found += [("make_section", name, at(job["tables"]), at(job["files"]))]
    found += [("write_report", at(f"plans/published-{work.edition}"))]
    return [(job, arguments) for job, *arguments in found if _lacks(arguments)]


def _lacks(arguments):
    return not all(path.exists() for path in arguments if isinstance(path, Path))


class Run(subprocess.Popen):
    def read_until(self, words):
        output = ""
        while words not in output:
            line = self.stdout.readline()
            assert line, f"The run ended first:\n{output}"
            output += line
        return output

    def signal(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def finish(self):
        output = self.stdout.read()
        assert self.wait() == 0, output
        return output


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

    @contextmanager
    def running(self, *arguments):
        """A run in the background, which does not outlive the block."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with Run([*SNAKEMAKE, *arguments], cwd=self.folder, start_new_session=True, **pipes) as run:
            try:
                yield run
            finally:
                run.signal(signal.SIGKILL)

    def planned(self, *arguments, **options):
        """The jobs that a run would start, by rule."""
        counts = re.findall(
            r"^(\w+) +(\d+)$", self.run("--dry-run", *arguments, **options), re.MULTILINE
        )
        return Counter({rule: int(count) for rule, count in counts})

    def plan(self, store=False):
        self.save()
        with chdir(self.folder):
            config = Config.parse(*read_settings([], {}))
            return make_plan(config, self.folder / config.results, store)

    def lacking(self):
        """How many products of each kind a run would have to make."""
        return Counter(job for job, _ in _missing_jobs(self.plan(), ()))

    def build(self, *targets, figures=False, threads=1):
        """Do a run's jobs in this process, which saves their imports. Returns the cautions.

        Rendering figures is most of a report's time, so by default their files are empty.
        """
        plan = self.plan(store=True)
        plan.work.threads = threads
        blank = patch("matplotlib.figure.Figure.savefig", lambda *_, **options: None)
        with chdir(self.folder), nullcontext() if figures else blank:
            for job, arguments in _missing_jobs(plan, targets):
                module = import_module(f"flexfit.pipeline.jobs.{job}")
                getattr(module, job)(plan.work, *arguments)
        return plan.closing_message()

    def tables(self, results="results"):
        return flexfit.open_results(self.folder / results).tables

    def report(self):
        return (self.folder / "results/report.html").read_text()

    def numbers(self, results="results"):
        """The tables' bytes, but for the one that holds CPU time."""
        paths = (self.folder / results / "tables").glob("*.csv")
        return {path.name: path.read_bytes() for path in paths if path.name != "diagnostics.csv"}
