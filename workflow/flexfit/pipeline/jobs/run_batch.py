"""Simulates and fits some replicates of a validation target."""

from pathlib import Path

from flexfit.files import keep
from flexfit.pipeline.experiments import batch_tables
from flexfit.pipeline.work import Work


def run_batch(work: Work, batch: str, tables: Path) -> None:
    keep(batch_tables(work, batch), tables)
