"""Writes the results aside, puts them in place of the earlier ones, and clears work/."""

from pathlib import Path

from flexfit.pipeline.publish import write_results
from flexfit.pipeline.results import Ledger, Results
from flexfit.pipeline.upkeep import remove_unused
from flexfit.pipeline.work import Work


def write_report(work: Work, receipt: Path) -> None:
    results = Results(work.folder.parent)
    with results.staging() as staged:
        cautions = write_results(work, staged)
        results.publish(staged, Ledger(plan=work.key, edition=work.edition, cautions=cautions))
        remove_unused(work)
    receipt.touch()
