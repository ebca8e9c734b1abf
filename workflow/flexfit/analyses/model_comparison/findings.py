"""Where a model wins, and where none does."""

from collections.abc import Iterator

from flexfit.analyses.model_comparison import ModelComparison
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(section: ModelComparison, run: Run) -> Iterator[Finding]:
    if len(labels := run.study.labels) < 2:
        return
    verdicts: dict[str, list[str]] = {}
    for group, rows in section.model_weights.groupby("group", sort=False):
        tied = rows[rows["tied"]].sort_values("elpd", ascending=False)["model"]
        names = listed(labels[name] for name in tied)
        if not rows["reliable"].all():
            verdict = "no model is declared best, because a fit or its score failed a check"
        elif rows["winner"].any():
            verdict = f"{names} predicts left-out participants clearly best"
        else:
            verdict = f"the data cannot tell {names} apart"
        verdicts.setdefault(verdict, []).append(str(group))
    for verdict, groups in verdicts.items():
        yield Finding(f"In {'this cohort' if groups == ['all'] else listed(groups)}, {verdict}.")
