"""Begins a new edition of the results, with the tables that need no fit."""

from pathlib import Path

from flexfit.files import written_whole
from flexfit.pipeline.manifest import count_fits
from flexfit.pipeline.results import REPORT, Ledger, Results
from flexfit.pipeline.work import Work
from flexfit.report.spreadsheets import write_tables


def check_study(work: Work, summary: Path) -> None:
    study, results = work.study, Results(work.folder.parent)
    if results.edition(work.key) != work.edition:
        results.mark_out_of_date()
        with results.staging() as staged:
            write_tables(study.checked(), staged)
            # Earlier tables go, since nothing in them could say that they are out of date.
            results.publish(staged, Ledger(plan=work.key, edition=work.edition), sparing=REPORT)
    with written_whole(summary) as partial:
        partial.write_text(f"{study.summary}\n{count_fits(work.jobs)}\n", encoding="utf-8")
