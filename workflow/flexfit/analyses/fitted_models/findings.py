"""What was fitted."""

from collections.abc import Iterator

from flexfit.analyses.fitted_models import FittedModels
from flexfit.analyses.power import PowerAnalysis
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(_: FittedModels, run: Run) -> Iterator[Finding]:
    if not run.study.analyses:
        more = "" if run.has(PowerAnalysis) else " Run the `power` target to fill this report."
        yield Finding(f"This is a planned study with no data.{more}", "opening")
        return
    sizes, excluded = run.study.main.sizes, run.study.main.cohort.n_excluded
    models = listed(f"{model.title} ({model.label})" for model in run.study.models.values())
    yield Finding(
        f"We fitted the {models} model{'s' * (len(run.study.models) > 1)} to "
        f"{sizes.sum():,} participants{f' in {len(sizes)} groups' if len(sizes) > 1 else ''}"
        f"{f', after excluding {excluded}' if excluded else ''}.",
        "opening",
    )
