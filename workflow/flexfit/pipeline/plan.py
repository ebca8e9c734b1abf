"""The plan of a run, which the Snakefile reads. Every job on a cluster makes it again, so it
imports little, and reads the data only if no earlier `check` has stored their manifest."""

import json
import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from snakemake.utils import update_config

from flexfit.config.section import read_overrides, read_yaml
from flexfit.config.study import Config
from flexfit.errors import FlexfitError
from flexfit.files import digest
from flexfit.locations import bundled
from flexfit.pipeline.inputs import code_digest, content_digest, user_files

JOB = shlex.join([sys.executable, "-m", "flexfit.pipeline.jobs"])
OWNED = ("tables", "figures", "fits", "regressors", "work")  # folders under `results`


class Plan:
    """Stages' files are named by a digest of all that they depend on, so none can be stale."""

    def __init__(self, settings: dict[str, Any], source: str) -> None:
        self.settings = json.dumps(settings)
        self.config = Config.parse(settings, source)
        self.results = self.config.results.expanduser()
        self.work = self.results / "work"
        files = user_files(self.config)
        self._protect(files)
        stan = sorted(bundled("stan").rglob("*.*"))
        self.key = digest(
            self.settings, list(map(str, files)), content_digest(files + stan), code_digest(".")
        )
        self.manifest_file = self.work / f"manifest-{self.key}.json"
        self.receipt = self.work / f"published-{self.key}.json"  # lists the published files
        if self.manifest_file.exists() and (self.work / "study.pickle").exists():
            self.manifest = json.loads(self.manifest_file.read_text())
        else:
            from flexfit.pipeline.manifest import manifest
            from flexfit.study.loading import load_study

            self.manifest = manifest(load_study(self.config))

    def _protect(self, files: list[Path]) -> None:
        owned = {self.results.resolve() / name for name in OWNED}
        for folder in {path.parent for path in files}:
            if not owned.isdisjoint([folder.resolve(), *folder.resolve().parents]):
                raise FlexfitError(
                    f"{folder} holds input files, and flexfit writes its results there. "
                    "Set `results` to another folder, or narrow the file pattern."
                )

    def paths(self, folder: str, names: Iterable[str]) -> list[str]:
        return [str(self.work / folder / name) for name in names]

    def label(self, wildcards: Any) -> str:
        return self.manifest["fits"][wildcards.fit]["label"]

    def validation(self, target: str) -> Path:
        """The summary that a validation target needs."""
        if target not in self.manifest["validations"]:
            needs = "a `power` section" if target == "power" else "reversal-learning `data`"
            raise FlexfitError(f"The {target} target needs {needs} in the config.")
        return self.work / self.manifest["validations"][target]["summary"]

    @property
    def deleted_results(self) -> list[Path]:
        """Published files that have gone. Only the report's job knows which a study has."""
        names = json.loads(self.receipt.read_text())["files"] if self.receipt.exists() else []
        checked = {f"tables/{name}" for name in self.manifest["checked_tables"]}
        paths = (self.results / name for name in names if name not in checked)
        return [path for path in paths if not path.exists()]

    def closing_message(self) -> str:
        if not self.receipt.exists():
            return ""
        cautions = json.loads(self.receipt.read_text())["cautions"]
        return "\n".join(
            [*(f"CAUTION: {c}" for c in cautions), f"Open {self.results / 'report.html'}"]
        )

    def threads(self, job: dict[str, Any], cores: int | None, attempt: int) -> int:
        """Chains spread over cores when one fit is long or has failed before, or when the fits
        alone cannot fill them."""
        if job["trials"] > 100_000 or attempt > 1:
            return 4
        return max(n for n in (1, 2, 4) if n == 1 or n * len(self.manifest["fits"]) <= (cores or 1))


def memory_mb(job: dict[str, Any], attempt: int) -> int:
    return int(1000 + 0.12 * job["effects"] + 0.004 * job["trials"]) * attempt


def minutes(job: dict[str, Any], attempt: int) -> int:
    """Enough for every round of one fit and some refits, on a slow core."""
    return int(job.get("fits", 1) * (2 + job["trials"] / 400) + 20) * attempt


def plan_run(files: Sequence[Path], overrides: dict[str, Any], typed: Iterable[str] = ()) -> Plan:
    """From Snakemake's --configfile and --config. It exits with the problems if there are any."""
    sources = list(files) or [Path("config/config.yaml")]
    try:
        # Read again, because Snakemake's YAML turns a group called `no` into false.
        settings: dict[str, Any] = {}
        for layer in (*map(read_yaml, sources), read_overrides(overrides, typed)):
            update_config(settings, layer)
        return Plan(settings, ", ".join(map(str, sources)))
    except FlexfitError as error:
        print(f"\n{error}\n", file=sys.stderr)
        raise SystemExit(1) from None
