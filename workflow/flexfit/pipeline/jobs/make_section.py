"""Computes one section's tables, and draws its figures."""

from pathlib import Path

from flexfit.analyses.section import section_named
from flexfit.files import keep
from flexfit.pipeline.sections import Products, narrowed, produce
from flexfit.pipeline.work import Work


def make_section(work: Work, section: str, tables: Path, files: Path) -> None:
    kind, declared = section_named(section), work.jobs["sections"][section]["inputs"]
    found, made = produce(kind, Products(work, narrowed(work.study, kind), declared))
    keep(made, files)
    keep(found, tables)
