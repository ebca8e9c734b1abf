"""The folder in which jobs hand things on, as a job sees it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flexfit.files import fetch, unseal

if TYPE_CHECKING:
    from flexfit.analyses.study import Study
    from flexfit.inference.posterior import Posterior


@dataclass
class Work:
    folder: Path
    key: str  # of the plan: the config, the input files and the installation
    edition: str = ""  # new whenever the published files have to be written again
    threads: int = 1

    @property
    def study_file(self) -> Path:
        return self.folder / "plans" / f"study-{self.key}.pickle"

    @property
    def jobs_file(self) -> Path:
        return self.folder / "plans" / f"jobs-{self.key}.pickle"

    @cached_property
    def study(self) -> Study:
        """As it was planned, whatever has been edited since."""
        return fetch(self.study_file)

    @cached_property
    def jobs(self) -> dict[str, Any]:
        return fetch(self.jobs_file)

    def fit_file(self, key: str) -> Path:
        return self.folder / "fits" / f"{key}.nc"

    def scored_fit_file(self, key: str) -> Path:
        """The fit as users get it, with the groups that ArviZ reads."""
        return self.folder / "scored" / f"{key}-{self.jobs['score_code']}.nc"

    def fit(self, key: str, cell: list[str] | None = None, people: bool = True) -> Posterior:
        """Cells with the same data and mathematics share a fit, whatever their labels."""
        from flexfit.inference.posterior import Posterior

        analysis, group, model = cell or self.jobs["fits"][key]["cell"]
        hierarchy = self.study.analyses[analysis].hierarchy(group, model)
        unseal(self.fit_file(key))
        return Posterior.load(self.fit_file(key), hierarchy, people)
