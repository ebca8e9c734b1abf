"""The folder in which jobs hand things on."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flexfit.files import fetch

if TYPE_CHECKING:
    from flexfit.inference.posterior import Fit
    from flexfit.study.loading import Study


@dataclass
class Work:
    folder: Path

    @cached_property
    def _checked(self) -> tuple[Study, dict[str, Any]]:
        return fetch(self.folder / "study.pickle")

    @property
    def study(self) -> Study:
        return self._checked[0]

    @property
    def jobs(self) -> dict[str, Any]:
        return self._checked[1]

    def fit_file(self, key: str) -> Path:
        return self.folder / "fits" / f"{key}.nc"

    def fit(self, key: str, cell: list[str] | None = None, people: bool = True) -> Fit:
        """Cells with the same data and mathematics share a fit, whatever their labels."""
        from flexfit.inference.posterior import Fit

        analysis, group, model = cell or self.jobs["fits"][key]["cell"]
        hierarchy = self.study.analyses[analysis].hierarchy(group, model)
        return Fit.load(self.fit_file(key), hierarchy, people)
