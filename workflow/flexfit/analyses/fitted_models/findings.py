"""What was fitted."""

from collections.abc import Iterator

from flexfit.analyses.fitted_models import FittedModels
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(_: FittedModels, run: Run) -> Iterator[Finding]:
    if not run.study.analyses:
        return
    sizes, excluded = run.study.main.sizes, run.study.main.cohort.n_excluded
    yield Finding(
        f"We fitted {listed(model.label for model in run.study.models.values())} to "
        f"{sizes.sum():,} participants{f' in {len(sizes)} groups' if len(sizes) > 1 else ''}"
        f"{f', after excluding {excluded}' if excluded else ''}.",
        "opening",
    )
