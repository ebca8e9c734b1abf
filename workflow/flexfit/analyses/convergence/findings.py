"""Which fits and scores failed a check."""

from collections.abc import Iterator

from flexfit.analyses.convergence import Convergence
from flexfit.analyses.section import Run
from flexfit.report.chapter import MOST_NAMED, Finding, listed


def findings(section: Convergence, _: Run) -> Iterator[Finding]:
    if section.diagnostics["converged"].all():
        yield Finding("Every fit of the main analysis converged.", "opening")
    fits = (
        section.variation_diagnostics if len(section.variation_diagnostics) else section.diagnostics
    )
    names = fits["model"] + " in " + fits["group"]
    if "variation" in fits:
        names += " (" + fits["variation"] + ")"
    if len(failed := (names + ": " + fits["misses"])[~fits["converged"]]):
        yield Finding(
            f"{len(failed)} of {len(fits)} fits did not converge "
            f"({'; '.join(failed[:MOST_NAMED])}). "
            "Results built on them are marked, and no winner or effect is declared from them. "
            "If they only lack draws, raise sampling.max_rounds. If they diverge or miss a "
            "mode, narrow or fix a parameter that the data do not identify.",
            "caution",
        )
    if len(failed := names[fits["converged"] & ~fits["score_reliable"]]):
        yield Finding(
            f"The leave-one-out score is unreliable for {listed(failed)}, so no winner is "
            "declared there. Raising sampling.max_refits may mend it.",
            "caution",
        )
