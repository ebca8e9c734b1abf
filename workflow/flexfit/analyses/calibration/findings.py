"""Which models failed calibration."""

from collections.abc import Iterator

from flexfit.analyses.calibration import CalibrationTests
from flexfit.analyses.section import Run
from flexfit.report.chapter import Finding, listed


def findings(section: CalibrationTests, _: Run) -> Iterator[Finding]:
    if len(failed := section.calibration_tests.query("not uniform")):
        yield Finding(f"Calibration failed for {listed(failed['model'])}.", "caution")
