"""The indices as they were loaded."""

from flexfit.analyses.section import Run
from flexfit.analyses.sorting_indices import SortingIndices
from flexfit.tables import NO_TABLE


def compute(run: Run) -> SortingIndices:
    assert run.study.sorting
    # A study that is fitted card by card has the behaviour section's table of groups.
    shared = {"groups": NO_TABLE} if run.study.analyses else {}
    return SortingIndices(**dict(run.study.sorting) | shared)
