"""Every rule's `script:`. It runs a job's function, and explains a failure to the user."""

import gc
import logging
import shutil
import tempfile
from dataclasses import replace
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from flexfit.errors import FlexfitError

log = logging.getLogger("flexfit")


def run_job(snakemake: Any) -> None:
    """Calls the function in the rule's `job` parameter, with the wildcards and outputs it names."""
    name, work = snakemake.params.job
    work = replace(work, threads=snakemake.threads)
    # Searching the libraries for garbage, as they load and at the exit, slows a short job.
    gc.disable()
    job = getattr(import_module(f"flexfit.pipeline.jobs.{name}"), name)
    gc.freeze()
    gc.enable()
    given = dict(snakemake.wildcards.items()) | {n: Path(p) for n, p in snakemake.output.items()}
    arguments = {name: given[name] for name in given.keys() & signature(job).parameters}
    log.setLevel(logging.INFO)
    try:
        log.handlers = [logging.StreamHandler()]
        log.addHandler(logging.FileHandler(snakemake.log[0], "w", "utf-8"))
        return job(work, **arguments)
    except (FlexfitError, OSError) as error:
        log.error("\n%s\n", explain(error, work.folder))
    except Exception:
        log.exception("This is a fault in flexfit. Please report it with this log.")
    raise SystemExit(1)


def explain(error: FlexfitError | OSError, folder: Path) -> str:
    """The error of a full disk seldom says which disk it is."""
    if isinstance(error, FlexfitError) and "space" not in str(error):
        return str(error)
    try:
        scratch = _room(Path(tempfile.gettempdir()))
    except FileNotFoundError:  # gettempdir found none that it could write to
        scratch = "is full"
    return (
        f"{error}\nThe temporary folder, which TMPDIR sets, {scratch}. "
        f"The results folder {_room(folder)}. Mend that and run the same command again."
    )


def _room(folder: Path) -> str:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    return f"is {folder}, with {shutil.disk_usage(existing).free // 2**20:,} MB free"


if __name__ == "__main__":
    run_job(globals()["snakemake"])
    gc.freeze()  # with what the job imported on its way
