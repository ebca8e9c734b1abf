import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from flexfit.config.data import Groups, Subset
from flexfit.data.subsets import _pair, select
from flexfit.errors import FlexfitError

BY_AGE = {"by": ["dx", "age"], "contrast": {"dx": ["ASD", "TD"]}}
PEOPLE = pd.DataFrame(
    [
        ("a1", "ASD", "child", 100, 12),
        ("a2", "ASD", "child", 104, 3),
        ("a3", "ASD", "adult", 70, None),
        ("t1", "TD", "child", 101, None),
        ("t2", "TD", "child", 97, None),
        ("t3", "TD", "child", 70, None),
        ("t4", "TD", "adult", None, None),
    ],
    columns=["participant", "dx", "age", "iq", "adi"],
)


@pytest.fixture
def cohort(load):
    return load(PEOPLE[["participant"]].assign(choice=1, outcome=1), PEOPLE, BY_AGE)


def test_a_filter_within_one_group(cohort):
    subset = Subset(where={"adi": {"min": 10}}, only_in={"dx": "ASD"})
    part = select(cohort, subset, Groups(**BY_AGE))
    assert part.participants.index.tolist() == ["a1", "t1", "t2", "t3", "t4"]
    assert part.trials["series"].tolist() == [0, 1, 2, 3, 4]
    reason = "outside the subset where adi is at least 10"
    assert dict(part.exclusions.to_numpy()) == {"a2": reason, "a3": reason}
    assert len(cohort.participants) == 7


def test_collapsing_over_age(cohort):
    part = select(cohort, Subset(), Groups(by="dx"))
    assert part.trials["group"].tolist() == ["ASD"] * 3 + ["TD"] * 4
    assert part.groups.to_dict("index") == {"ASD": {"dx": "ASD"}, "TD": {"dx": "TD"}}


def test_matching_is_optimal_and_within_strata(cohort):
    # The caliper is 3.5 points. Greedy matching would pair a1 with t1 and strand a2.
    part = select(cohort, Subset(match={"column": "iq", "caliper": 0.25}), Groups(**BY_AGE))
    assert part.participants.index.tolist() == ["a1", "a2", "t1", "t2"]
    assert dict(part.exclusions.to_numpy()) == {
        "a3": "no match on iq within 0.25 SD",
        "t3": "no match on iq within 0.25 SD",
        "t4": "iq is missing, so cannot be matched",
    }


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ({"where": {"age": "chld"}}, "Did you mean 'child'"),
        ({"where": {"iq": {"min": 200}}}, "Every participant is excluded"),
        ({"where": {"dx": "TD"}}, "nobody has dx 'ASD'"),
    ],
)
def test_refusals(cohort, subset, message):
    with pytest.raises(FlexfitError, match=message):
        select(cohort, Subset(**subset), Groups(**BY_AGE))


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.integers(0, 30), min_size=1, max_size=12).map(sorted)] * 2, st.integers(0, 8))
def test_pairs_are_as_many_and_as_close_as_a_general_assignment_finds(ours, theirs, caliper):
    distance = np.abs(np.subtract.outer(ours, theirs))
    best = distance[linear_sum_assignment(np.where(distance <= caliper, distance**2, 1e6))]
    best = best[best <= caliper]
    pairs = _pair(np.array(ours), np.array(theirs), caliper)
    found = np.array([distance[pair] for pair in pairs.items()])
    assert len(set(pairs.values())) == len(best) and (found <= caliper).all()
    assert (found**2).sum() == (best**2).sum()
