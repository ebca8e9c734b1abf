"""Gives each section what it declares, runs it, and gathers its part of the page."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from flexfit.analyses.analysis import Cell
from flexfit.analyses.claims import RISK
from flexfit.analyses.section import Run, Section, Stage, section_named
from flexfit.analyses.study import Study
from flexfit.config.study import MAIN, Config
from flexfit.files import fetch, slugs
from flexfit.pipeline.work import Work
from flexfit.report.chapter import Chapter
from flexfit.report.spreadsheets import as_csv
from flexfit.tables import Tables

if TYPE_CHECKING:
    from flexfit.analyses.assessment import Assessment
    from flexfit.inference.posterior import Posterior
    from flexfit.tasks.card_sorting.simulation import SimulationTable


def narrowed(study: Study, kind: type[Section]) -> Study:
    """Only what the section declares, so that it cannot read what would not rerun it."""
    config = SimpleNamespace({key: getattr(study.config, key) for key in kind.settings})
    names = [name for name in study.analyses if name == MAIN or "variations" in kind.settings]
    analyses = {name: study.analyses[name] for name in names}
    own = {key: table for key, table in study.supplements.items() if key.startswith(kind.settings)}
    study = replace(
        study, config=cast(Config, config), summary="", analyses=analyses, supplements=own
    )
    if kind.uses or kind.needs or kind.target:
        return study
    unfitted = {name: replace(a, models={}, adjusted_for=[]) for name, a in analyses.items()}
    return replace(study, models={}, analyses=unfitted)


@dataclass
class Products:
    """A `Run` that reads the work folder. Only the files in `declared` are sure to be there."""

    work: Work
    study: Study
    declared: Collection[str]

    def _path(self, name: str) -> Path:
        if name not in self.declared:
            raise LookupError(f"A section reads {name}, which is not in its `uses` or `needs`.")
        return self.work.folder / name

    def _cells(self, analysis: str) -> dict[Cell, str]:
        return {(g, model): key for a, g, model, key in self.work.jobs["cells"] if a == analysis}

    def _stage(self, stage: Stage) -> list[Any]:
        return [fetch(self._path(name)) for name in stage_files(self.work.jobs, stage, [MAIN])]

    def fits(self, analysis: str = MAIN) -> dict[Cell, Posterior]:
        names = stage_files(self.work.jobs, "fits", [analysis])
        return {
            cell: self.work.fit(self._path(name).stem, [analysis, *cell], people=False)
            for cell, name in zip(self._cells(analysis), names, strict=True)
        }

    def scores(self, analysis: str = MAIN) -> dict[Cell, pd.DataFrame]:
        paths = map(self._path, stage_files(self.work.jobs, "scores", [analysis]))
        return dict(zip(self._cells(analysis), map(fetch, paths), strict=True))

    def assessments(self) -> dict[Cell, Assessment]:
        return dict(zip(self._cells(MAIN), self._stage("assessments"), strict=True))

    def regressors(self) -> list[pd.DataFrame]:
        return self._stage("regressors")

    def sessions(self) -> SimulationTable:
        return self._stage("sessions")[0]

    def replicates[T: Tables](self, kind: type[T]) -> T:
        return kind.stack(fetch(self._path(n)) for n in self.declared if n.startswith("batches/"))

    def section[S: Section](self, kind: type[S]) -> S:
        return fetch(self._path(self.work.jobs["sections"][kind.name()]["tables"]))

    def has(self, kind: type[Section]) -> bool:
        return self.work.jobs["sections"].get(kind.name(), {}).get("tables") in self.declared


def stage_files(jobs: dict[str, Any], stage: Stage, analyses: Collection[str]) -> list[str]:
    """By their paths in the work folder, in the order of the cells."""
    fits = [key for analysis, *_, key in jobs["cells"] if analysis in analyses]
    return {
        "fits": [f"fits/{key}.nc" for key in fits],
        "scores": [f"scores/{key}-{jobs['score_code']}.pickle" for key in fits],
        "assessments": [f"predictions/{name}.pickle" for name in jobs["predictions"]],
        "regressors": [f"regressors/{name}.pickle" for name in jobs["predictions"]],
        "sessions": [f"sorting/{name}" for name in jobs["card_sorting"]],
    }[stage]


def produce(kind: type[Section], run: Run) -> tuple[Section, dict[str, bytes]]:
    """The section, and its files by their paths under `results`."""
    section = tables.compute(run) if (tables := kind.part("tables")) else kind()
    made = {f"tables/{name}.csv": as_csv(table) for name, table in section.present().items()}
    if figures := kind.part("figures"):
        from flexfit.report.style import as_files  # Matplotlib is slow to import

        for name, figure in figures.draw(section, run):
            made |= as_files(figure, f"figures/{name}")
    if others := kind.part("files"):
        made.update(others.export(run))
    return section, made


def chapter(section: Section, run: Run) -> Chapter:
    study, words = run.study, section.part("findings")
    context = {
        "tables": section,
        "config": study.config,
        "models": study.models,
        "slug": slugs(study.models),
        "analysis": study.analyses.get(MAIN),
        "risk": RISK,
        "section": lambda name: run.section(section_named(name)),
    }
    findings = list(words.findings(section, run)) if words else []
    return Chapter(files(section.__module__), context, findings)
