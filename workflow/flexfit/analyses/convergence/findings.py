"""Which fits and scores failed a check."""

from collections.abc import Iterator

from flexfit.analyses.convergence import Convergence
from flexfit.analyses.section import Run
from flexfit.report.chapter import MOST_NAMED, Finding, counted, listed


def findings(section: Convergence, _: Run) -> Iterator[Finding]:
    if section.diagnostics["converged"].all():
        which = "Every fit" if len(section.diagnostics) > 1 else "The fit"
        where = " of the main analysis" * (len(section.variation_diagnostics) > 0)
        yield Finding(f"{which}{where} converged.", "opening")
    fits = (
        section.variation_diagnostics if len(section.variation_diagnostics) else section.diagnostics
    )
    names = fits["model"] + " in " + fits["group"]
    if "variation" in fits:
        names += " (" + fits["variation"] + ")"
    if len(failed := (names + " (" + fits["misses"] + "). " + fits["cause"])[~fits["converged"]]):
        yield Finding(
            f"{len(failed)} of {counted(len(fits), 'fit')} did not converge. Results built on "
            f"{'them' if len(failed) > 1 else 'it'} are marked, and support no winner or effect.",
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
    doubted = fits["converged"] & ~fits["score_reliable"]
    for cause, failed in names[doubted].groupby(fits["cause"], sort=False):
        yield Finding(
            f"The leave-one-out score is unreliable for {listed(failed)}, so no winner is "
            f"declared there. {cause}",
            "caution",
        )
