"""What an analysis is, and what it may ask of the run.

docs/development.md lists the files that a section's folder may hold. Every run imports every
section's `__init__.py`, so those import nothing slow.
"""

from collections.abc import Iterable, Iterator
from importlib import import_module
from importlib.resources import files
from types import ModuleType
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, Self

import pandas as pd

from flexfit.analyses.analysis import Cell
from flexfit.analyses.study import Study
from flexfit.config.study import MAIN
from flexfit.tables import Tables

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from flexfit.analyses.assessment import Assessment
    from flexfit.inference.posterior import Posterior
    from flexfit.tasks.card_sorting.simulation import SimulationTable

JOB_MODULES = ("tables.py", "figures.py", "files.py")

type Figures = Iterator[tuple[str, Figure]]
type Stage = Literal["fits", "scores", "assessments", "regressors", "sessions"]


class Section(Tables):
    """One analysis. Its fields are its tables."""

    asked_by: ClassVar[tuple[str, ...]] = ("data",)
    """The config's keys that must all be set for it to apply."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The config's keys that its job reads, which can read no others. With `variations` among
    them, it gets every variation's cohort, fits and scores too."""
    uses: ClassVar[tuple[Stage, ...]] = ()
    """The earlier stages that its job reads."""
    needs: ClassVar[tuple[type[Section], ...]] = ()
    """The sections whose tables its job reads."""
    target: ClassVar[str] = ""
    """The Snakemake target that adds it to the report, if a plain run does not."""

    @classmethod
    def applies(cls, study: Study) -> bool:
        # `data` stands for any task's trials. There are none if they could not be read.
        return all(
            study.analyses if k == "data" else getattr(study.config, k) for k in cls.asked_by
        )

    @staticmethod
    def check(study: Study) -> Iterable[str]:
        """Problems with its settings, found before anything is fitted."""
        return ()

    @staticmethod
    def read(study: Study) -> dict[str, pd.DataFrame]:
        """The user's tables that its settings name, by config key, for `study.supplements`."""
        return {}

    def of_model(self, name: str) -> Self:
        """With only this model's rows, in the tables that have several models'."""
        return self.map(lambda table: table[table["model"] == name] if "model" in table else table)

    @classmethod
    def name(cls) -> str:
        return cls.__module__.rpartition(".")[2]

    @classmethod
    def has(cls, file: str) -> bool:
        return (files(cls.__module__) / file).is_file()

    @classmethod
    def has_job(cls) -> bool:
        return any(map(cls.has, JOB_MODULES))

    @classmethod
    def part(cls, name: str) -> ModuleType | None:
        return import_module(f"{cls.__module__}.{name}") if cls.has(f"{name}.py") else None


class Run(Protocol):
    """The study, and what earlier jobs made of it."""

    @property
    def study(self) -> Study: ...

    def fits(self, analysis: str = MAIN) -> dict[Cell, Posterior]:
        """Their group level only."""

    def scores(self, analysis: str = MAIN) -> dict[Cell, pd.DataFrame]: ...

    def assessments(self) -> dict[Cell, Assessment]: ...

    def regressors(self) -> list[pd.DataFrame]: ...

    def replicates[T: Tables](self, kind: type[T]) -> T:
        """Those of the section's `target`, stacked."""

    def sessions(self) -> SimulationTable: ...

    def section[S: Section](self, kind: type[S]) -> S: ...

    def has(self, kind: type[Section]) -> bool:
        """Whether the report holds that section."""


def section_named(name: str) -> type[Section]:
    module = import_module(f"flexfit.analyses.{name}").__name__
    return next(kind for kind in Section.__subclasses__() if kind.__module__ == module)
