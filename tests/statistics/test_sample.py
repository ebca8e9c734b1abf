from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from flexfit.config.data import Groups
from flexfit.config.statistics import Sample
from flexfit.statistics.chance import chance_tests
from flexfit.statistics.differences import compare_counts, welch
from flexfit.statistics.sample import describe_sample


def describe(study, **config):
    return describe_sample(study.cohort, study.groups, study.behaviour, Sample(**config))


@pytest.mark.parametrize("seed", range(4))
def test_welch_matches_scipy(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.normal(size=rng.integers(2, 30)), rng.normal(1, 3, rng.integers(2, 30))
    ours, theirs = welch([*a, np.nan], b), stats.ttest_ind(a, b, equal_var=False)
    assert_allclose(ours[1:6], [*theirs.confidence_interval(), theirs[0], theirs.df, theirs[1]])


def test_welch_by_hand_and_without_enough_data():
    assert welch([1, 2, 3], [3, 5, 7]).d == pytest.approx(-3 / 2.5**0.5)
    assert np.isnan([*welch([1], [1, 2]), *welch([0.1] * 3, [0.2] * 3)]).all()


def test_sparse_counts_get_fishers_test():
    assert compare_counts(np.array([[3, 1], [1, 3]])) == {
        "test": "Fisher",
        "p": pytest.approx(34 / 70),
    }
    # Of the C(6, 3) = 20 ways to pick the first row, 12 split only one column.
    assert compare_counts(np.array([[2, 0, 1], [0, 2, 1]]))["p"] == pytest.approx(0.6, abs=0.02)


def test_describes_and_tests_overall_and_within_strata(study):
    tables = describe(study, numeric="full IQ", categorical="sex")
    iq, people = study.people["full IQ"].astype(float), study.people
    summary = tables["sample_summary"].query("variable == 'full IQ'").set_index("group")
    assert list(summary.n) == [25, 35, 40, 30, 60, 70, 130]  # control first, as in the contrast
    assert summary.sd["All case"] == pytest.approx(np.std(iq[:70], ddof=1))
    tests = tables["sample_tests"].set_index(["variable", "within"])
    assert tests.statistic["full IQ", "NA"] == pytest.approx(
        stats.ttest_ind(iq[70:95], iq[:40], equal_var=False).statistic
    )
    counts = pd.crosstab(people.diagnosis, people.sex)
    assert tests.p["sex", "overall"] == pytest.approx(
        stats.chi2_contingency(counts, correction=False).pvalue
    )
    shown = tables["sample_table"].set_index("")
    assert shown.loc["Median reaction time", "All"].startswith(
        f"{study.cohort.trials.rt.mean():.3f}"
    )


def test_three_groups_get_welchs_anova_and_each_pair(make_study):
    study = make_study({"a/x": 10, "b/x": 12, "c/x": 9})
    study.groups = Groups(by="diagnosis")
    tests = describe(study, numeric="full IQ")["sample_tests"]
    assert list(tests.levels) == ["a, b, c", "a − b", "a − c", "b − c"]
    samples = np.split(study.people["full IQ"].to_numpy(float), [10, 22])
    assert tests.p[0] == pytest.approx(stats.f_oneway(*samples, equal_var=False).pvalue)


def test_one_persons_score_cannot_be_read_or_worked_out(study):
    def shared(score):
        study.people.loc[study.people.group == "control/old", "<script>"] = np.nan
        study.people.loc["129", "<script>"] = score
        return describe(study, numeric="<script>")

    low, high = shared("1"), shared("77")
    for name in ("sample_table", "sample_tests"):
        pd.testing.assert_frame_equal(low[name], high[name])
    row = low["sample_table"].set_index("").loc["<script>"]
    assert list(row.index[row == "†"]) == ["control/old", "All control", "All"]


def test_small_counts_are_hidden_with_their_complements(study):
    study.people["drug"] = ["yes"] + ["no"] * 39 + ["yes", "no"] * 44 + ["no", "lithium"]
    table = describe(study, categorical="drug", behaviour=False)["sample_table"].set_index("")
    assert "lithium" not in table.to_string()
    assert list(table.loc[["drug: yes", "drug: no"], "case/NA"]) == ["†", "†"]
    assert list(table.loc["drug: yes", ["case/old", "All case"]]) == ["15 (50%)", "†"]


def test_accuracy_against_chance(repeated):
    table = chance_tests(repeated.behaviour, repeated.phases)["chance_tests"]
    assert len(table) == 4 * 3 * 3
    cell = "group == 'case/old' and condition == 'own' and phase == 'reversal'"
    values = repeated.phases.query(cell).accuracy
    assert table.query(cell).t.item() == pytest.approx((values.mean() - 0.5) / values.sem())


def test_no_chance_test_without_accuracy_or_spread(study):
    assert chance_tests(study.behaviour.drop(columns="accuracy")) == {}
    assert chance_tests(study.behaviour.assign(accuracy=0.7))["chance_tests"].p.isna().all()


def test_the_median_reaction_time_leaves_out_misses(make_study):
    study = make_study()
    before = describe(study)
    trials = study.cohort.trials
    missed = trials.assign(choice=np.nan, rt=99.0)
    study.cohort = replace(study.cohort, trials=pd.concat([trials, missed], ignore_index=True))
    for name, table in describe(study).items():
        pd.testing.assert_frame_equal(table, before[name])
