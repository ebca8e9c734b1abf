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
    if len(failed := (names + " (" + fits["misses"] + "). " + fits["cause"])[~fits["converged"]]):
        yield Finding(
            f"{len(failed)} of {len(fits)} fits did not converge. Results built on them are "
            "marked, and no winner or effect is declared from them.",
            "caution",
        )
        for text in failed[:MOST_NAMED]:
            yield Finding(f"Not converged: {text}", "caution")
    if len(slow := names[fits["converged"] & (fits["share_at_max_depth"] > 0)]):
        yield Finding(
            f"The sampler reached its greatest tree depth in {listed(slow)}. That costs time and "
            "not accuracy, and the standard was met.",
            "caution",
        )
    if len(slow := names[fits["converged"] & fits["low_ebfmi"]]):
        yield Finding(
            f"A chain's E-BFMI is low in {listed(slow)}, so it may have explored "
            "the tails poorly, although the standard was met. Check that another seed gives the "
            "same intervals.",
            "caution",
        )
    if len(failed := names[fits["converged"] & ~fits["score_reliable"]]):
        yield Finding(
            f"The leave-one-out score is unreliable for {listed(failed)}, so no winner is "
            "declared there. Raising sampling.max_refits may mend it.",
            "caution",
        )
