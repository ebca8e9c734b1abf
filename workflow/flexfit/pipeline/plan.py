"""The plan of a run, which the Snakefile reads.

The command that the user typed makes the plan and stores it. Jobs read only that, so editing the
config or the data does not touch a run under way. Every job on a cluster reads the Snakefile
again, so this module imports little.
"""

import json
import os
import shlex
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from flexfit.config.section import read_overrides, read_yaml
from flexfit.config.study import Config
from flexfit.data.files import find_files, input_files
from flexfit.errors import FlexfitError
from flexfit.files import digest, file_digest, keep
from flexfit.locations import PACKAGE, cache
from flexfit.pipeline import upkeep
from flexfit.pipeline.code import installation_digest
from flexfit.pipeline.results import REPORT, Results
from flexfit.pipeline.script import explain
from flexfit.pipeline.work import Work

# Any job that runs Stan may be the first on its kind of CPU, and compiling takes up to 2 GB.
BASE_MEMORY_MB = 2500
SCRIPT = str(PACKAGE / "pipeline" / "script.py")


@dataclass(frozen=True)
class Plan:
    """Jobs' files are named by a digest of all that they depend on, so none can be stale."""

    work: Work
    reported: list[Path] = field(default_factory=list)  # the files of the sections to make

    @property
    def results(self) -> Path:
        return self.work.folder.parent

    def job(self, name: str) -> Callable[[Any], tuple[str, Work]]:
        """A rule's parameter. Snakemake copies it into the script, so it holds nothing read."""
        return lambda wildcards: (name, Work(self.work.folder, self.work.key, self.work.edition))

    def paths(self, folder: str, names: Iterable[str]) -> list[str]:
        return [str(self.work.folder / folder / name) for name in names]

    def label(self, wildcards: Any) -> str:
        return self.work.jobs["fits"][wildcards.fit]["label"]

    def section_inputs(self, wildcards: Any) -> list[str]:
        return self.paths("", self.work.jobs["sections"][wildcards.section]["inputs"])

    def sections_for(self, target: str) -> list[Path]:
        """The files of the sections that a validation target adds."""
        jobs = [job for job in self.work.jobs["sections"].values() if job["target"] == target]
        if not jobs:
            needs = "a `power` section" if target == "power" else "reversal-learning `data`"
            raise FlexfitError(f"The {target} target needs {needs} in the config.")
        return [self.work.folder / job[part] for job in jobs for part in ("tables", "files")]

    def closing_message(self) -> str:
        if not (self.work.folder / f"plans/published-{self.work.edition}").exists():
            return ""
        cautions = [f"CAUTION: {caution}" for caution in Results(self.results).ledger().cautions]
        return "\n".join([*cautions, f"Open {self.results / 'report.html'}"])

    def threads(self, job: dict[str, Any], cores: int | None, attempt: int) -> int:
        """Chains spread over cores when one fit is long or has failed before, or when the fits
        alone cannot fill them."""
        if job["trials"] > 100_000 or attempt > 1:
            return 4
        fits = len(self.work.jobs["fits"])
        return max(n for n in (1, 2, 4) if n == 1 or n * fits <= (cores or 1))


def memory_mb(job: dict[str, Any], attempt: int) -> int:
    return int(BASE_MEMORY_MB + 0.12 * job["effects"] + 0.004 * job["trials"]) * attempt


def minutes(job: dict[str, Any], attempt: int) -> int:
    """Enough for every round of one fit and some refits, on a slow core."""
    return int(job.get("fits", 1) * (2 + job["trials"] / 400) + 20) * attempt


def input_digests(config: Config) -> dict[Path, str]:
    """Of every file of the user's that a run reads, but for the config itself."""
    patterns = config.card_sorting.input_patterns() if config.card_sorting else []
    files = [path for pattern in patterns for path in find_files(pattern)]
    files += input_files(config.data) if config.data else []
    files += config.mixed_models.input_files if config.mixed_models else []
    files += [choice.card for choice in config.models if choice.card]
    # A missing file is explained by its reader.
    return {path: file_digest(path) if path.is_file() else "" for path in files}


def make_plan(config: Config, results: Path, store: bool = True) -> Plan:
    """Reads the data, unless an earlier run stored this very plan."""
    folder, inputs = Results(results), input_digests(config)
    folder.refuse_inputs(inputs)
    folder.refuse_others_files([*REPORT, "tables/behaviour.csv", "tables/exclusions.csv"])
    settings = config.model_dump_json(exclude_unset=True)
    work = Work(results / "work", digest(settings, inputs, installation_digest()))
    if not (upkeep.is_sound(work.jobs_file) and upkeep.is_sound(work.study_file)):
        from flexfit.analyses.loading import load_study
        from flexfit.pipeline.manifest import manifest

        study = load_study(config)
        work.jobs = manifest(study) | {"inputs": inputs}
        if input_digests(config) != inputs:
            raise FlexfitError("An input changed while it was read. Run the same command again.")
        if store:
            keep(study, work.study_file)
            keep(work.jobs, work.jobs_file)
    if store:
        upkeep.note_cohort(work)
    reported = list(_reported(work))
    damaged = upkeep.remove_damaged(work)
    for path in damaged:
        print(f"{path} was damaged, and will be made again.", file=sys.stderr)
    work.edition = (not damaged and folder.edition(work.key)) or digest(uuid.uuid4())
    return Plan(work, reported)


def _reported(work: Work) -> Iterator[Path]:
    """A validation target that was run stays in the report, until it needs new replicates."""
    for name, job in work.jobs["sections"].items():
        batches = work.jobs["validations"].get(job["target"], [])
        if not job["target"] or (
            any(work.folder.glob(f"sections/{name}-*.pickle"))
            and all((work.folder / f"batches/{batch}.pickle").exists() for batch in batches)
        ):
            yield from (work.folder / job[part] for part in ("tables", "files"))


def _hide_spaces_in_python() -> None:
    """Snakemake runs a `script:` without quoting the path of Python, so give it a plain link."""
    python = Path(sys.executable)
    if shlex.quote(sys.executable) != sys.executable:
        link = cache() / f"python-{digest(python)}"
        link.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            link.symlink_to(python.parents[1])
        sys.executable = str(link / python.parent.name / python.name)


def plan_workflow(workflow: Any) -> Plan:
    """The plan for Snakemake's `workflow`. It exits with the problems if there are any."""
    _hide_spaces_in_python()
    module = workflow.modifier.namespace
    variable = f"FLEXFIT_PLAN_{digest(module)}"
    if not workflow.is_main_process and variable in os.environ:
        folder, key, edition = json.loads(bytes.fromhex(os.environ[variable]))
        return Plan(Work(Path(folder), key, edition))

    store, results = not workflow.output_settings.dryrun, Path("results")
    try:
        if module and workflow.config:
            settings, source = workflow.config, f"the config of the module {module}"
        else:
            given = workflow.config_settings
            overrides = read_overrides(given.config, given.config_args or ())
            settings, source = read_settings(workflow.configfiles, overrides)
        results = Path(str(settings.get("results") or results)).expanduser()
        # A module's `prefix` would move relative paths in the rules, but not in the jobs.
        results = results.absolute() if module else results
        plan = make_plan(Config.parse(settings, source), results, store)
    except (FlexfitError, OSError) as error:
        print(f"\n{explain(error, results)}\n", file=sys.stderr)
        if store:
            with suppress(FlexfitError, OSError):
                Results(results).mark_out_of_date()
        raise SystemExit(1) from None
    # In hex, since some executors put the variable on a command line unquoted.
    handle = json.dumps([str(plan.work.folder), plan.work.key, plan.work.edition])
    os.environ[variable] = handle.encode().hex()
    workflow.register_envvars(variable)
    return plan


def read_settings(files: Sequence[Path], overrides: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """From Snakemake's --configfile and --config, with the name of their source."""
    sources = list(files) or [Path("config/config.yaml")]
    # Read again, because Snakemake's YAML turns a group called `no` into false.
    settings: dict[str, Any] = {}
    for layer in (*map(read_yaml, sources), overrides):
        update_config(settings, layer)
    return settings, ", ".join(map(str, sources))
