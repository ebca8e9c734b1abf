"""Parts and regroupings of a cohort, for robustness analyses."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from flexfit.cohort.cells import code_key, listing, per_value
from flexfit.cohort.cohort import Cohort
from flexfit.cohort.exclusions import check_someone_is_left, reasons, within
from flexfit.cohort.participants import join_participants
from flexfit.cohort.problems import Problems
from flexfit.config.data import Groups, Match, Range, Subset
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
    anchor, *others = sorted(samples, key=len)
    if anchor.empty:
        return []
    sets = pd.DataFrame({0: anchor.index})
    for number, other in enumerate(others, start=1):
        distance = np.abs(anchor.to_numpy()[:, None] - other.to_numpy())
        near = distance <= caliper
        # Dearer than all allowed pairs together, so that no pair is given up for closeness.
        forbidden = 1 + len(anchor) * distance.max(where=near, initial=0) ** 2
        ours, theirs = linear_sum_assignment(np.where(near, distance**2, forbidden))
        kept = near[ours, theirs]
        sets[number] = pd.Series(other.index[theirs[kept]], index=ours[kept])
    return sets.dropna().to_numpy().ravel().tolist()
