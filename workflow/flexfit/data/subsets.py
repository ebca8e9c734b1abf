"""Parts and regroupings of a cohort, for robustness analyses."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from flexfit.config.data import Groups, Match, Range, Subset
from flexfit.data.cells import code_key, listing, per_value
from flexfit.data.cohort import Cohort
from flexfit.data.exclusions import check_someone_is_left, reasons, within
from flexfit.data.participants import join_participants
from flexfit.data.problems import Problems
from flexfit.errors import FlexfitError, suggest


def select(cohort: Cohort, subset: Subset, groups: Groups) -> Cohort:
    """The subset, divided into `groups`. Those left out join the exclusions."""
    cohort = cohort.without(_filtered_out(cohort, subset))
    Problems(check_someone_is_left(cohort, Groups())).raise_any()
    people = join_participants(
        cohort.participants.index, cohort.tables, groups, cohort.missing_values
    )
    trials = cohort.trials.assign(group=cohort.trials["participant"].map(people["group"]))
    cohort = replace(cohort, trials=trials, participants=people, by=groups.by)
    if subset.match:
        cohort = cohort.without(_unmatched(cohort, subset.match, groups))
        Problems(check_someone_is_left(cohort, groups)).raise_any()
    return cohort


def _filtered_out(cohort: Cohort, subset: Subset) -> dict[str, str]:
    problems = Problems()
    concerned = pd.Series(True, index=cohort.participants.index)
    for column, values in subset.only_in.items():
        with problems.gathering():
            concerned &= _is_one_of(cohort, column, values)
    failed = {}
    for column, allowed in subset.where.items():
        with problems.gathering():
            if isinstance(allowed, Range):
                rule, passed = str(allowed), within(cohort.numbers(column), allowed)
            else:
                rule, passed = " or ".join(allowed), _is_one_of(cohort, column, allowed)
            failed[f"outside the subset where {column} is {rule}"] = concerned & ~passed
    problems.raise_any()
    return reasons(failed)


def _is_one_of(cohort: Cohort, column: str, values: list[str]) -> pd.Series:
    labels = cohort.labels(column)
    present = {code_key(label): label for label in sorted(labels.dropna().unique())}
    for value in values:
        if code_key(value) not in present:
            known = list(present.values())[:20]
            raise FlexfitError(f"Subset: nobody has {column} {value!r}. {suggest(value, known)}")
    keys = set(map(code_key, values))
    return per_value(labels, lambda label: code_key(label) in keys, bool)


def _unmatched(cohort: Cohort, match: Match, groups: Groups) -> dict[str, str]:
    if not groups.contrast:
        raise FlexfitError("Subset: `match` needs groups.contrast, to know whom to match.")
    factor, levels = next(iter(groups.contrast.items()))
    values, level = cohort.numbers(match.column), cohort.labels(factor)
    eligible = values[values.notna() & level.isin(levels)]
    strata = [cohort.labels(column) for column in groups.by if column != factor]
    matched: list[str] = []
    for _, stratum in eligible.groupby(strata or np.zeros(len(eligible))):
        samples = [stratum[level[stratum.index] == name] for name in levels]
        matched += _match(samples, match.caliper * stratum.std())
    return reasons(
        {
            f"{factor} is not among the matched levels ({listing(levels)})": ~level.isin(levels),
            f"{match.column} is missing, so cannot be matched": values.isna(),
            f"no match on {match.column} within {match.caliper:g} SD": pd.Series(
                ~eligible.index.isin(matched), index=eligible.index
            ),
        }
    )


def _match(samples: list[pd.Series], caliper: float) -> list[str]:
    """IDs of the most pairs within the caliper, and among those the closest.

    With three or more samples, each is paired with the smallest, and complete sets are kept.
    """
    anchor, *others = (sample.sort_values(kind="stable") for sample in sorted(samples, key=len))
    sets = pd.DataFrame({0: anchor.index})
    for number, other in enumerate(others, start=1):
        pairs = _pair(anchor.to_numpy(), other.to_numpy(), caliper)
        sets[number] = pd.Series(other.index[list(pairs.values())], index=list(pairs))
    return sets.dropna().to_numpy().ravel().tolist()


def _pair(ours: NDArray, theirs: NDArray, caliper: float) -> dict[int, int]:
    """Places in two sorted samples. On a line the best pairs never cross, so they are found as
    two sequences are aligned, in a small part of the time and memory of a general assignment."""
    # Worth more than all distances together, so that no pair is given up for closeness.
    reward = 1 + len(ours) * caliper**2
    best = np.zeros(len(theirs) + 1)  # the score with each number of theirs, and ours so far
    paired, passed = np.zeros((2, len(ours), len(theirs)), dtype=bool)
    for row, value in enumerate(ours):
        distance = np.abs(theirs - value)
        with_pair = np.where(distance <= caliper, best[:-1] + reward - distance**2, -np.inf)
        paired[row] = with_pair > best[1:]
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], with_pair))
        passed[row] = best[1:] == best[:-1]

    pairs, row, column = {}, len(ours) - 1, len(theirs) - 1
    while row >= 0 and column >= 0:
        if passed[row, column]:
            column -= 1
        elif paired[row, column]:
            pairs[row] = column
            row, column = row - 1, column - 1
        else:
            row -= 1
    return pairs
