"""Gathers a validation target's replicates into its tables."""

from pathlib import Path

from flexfit.files import keep
from flexfit.pipeline.experiments import validation_tables
from flexfit.pipeline.script import run_script
from flexfit.pipeline.work import Work


def summarise_validation(work: Work, target: str, tables: Path) -> None:
    keep(validation_tables(work, target), tables)


if __name__ == "__main__":
    run_script(summarise_validation, globals())
