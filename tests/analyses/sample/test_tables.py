from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from runs import Run
from scipy import stats

from flexfit.analyses.sample.tables import compute
from flexfit.config.data import Groups
from flexfit.config.statistics import Sample


def describe(study, **config):
    return compute(Run(study.whole(sample=Sample(**config))))


def test_describes_and_tests_overall_and_within_strata(study):
    tables = describe(study, numeric="full IQ", categorical="sex")
    iq, people = study.people["full IQ"].astype(float), study.people
    summary = tables.sample_summary.query("variable == 'full IQ'").set_index("group")
    assert list(summary.n) == [25, 35, 40, 30, 60, 70, 130]  # control first, as in the contrast
    assert summary.sd["All case"] == pytest.approx(np.std(iq[:70], ddof=1))
    tests = tables.sample_tests.set_index(["variable", "within"])
    assert tests.statistic["full IQ", "NA"] == pytest.approx(
        stats.ttest_ind(iq[70:95], iq[:40], equal_var=False).statistic
    )
    counts = pd.crosstab(people.diagnosis, people.sex)
    assert tests.p["sex", "overall"] == pytest.approx(
        stats.chi2_contingency(counts, correction=False).pvalue
    )
    shown = tables.sample_table.set_index("")
    assert shown.loc["Median reaction time", "All"].startswith(
        f"{study.cohort.trials.rt.mean():.3f}"
    )


def test_three_groups_get_welchs_anova_and_each_pair(make_study):
    study = make_study({"a/x": 10, "b/x": 12, "c/x": 9})
    study.groups = Groups(by="diagnosis")
    tests = describe(study, numeric="full IQ").sample_tests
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
        pd.testing.assert_frame_equal(getattr(low, name), getattr(high, name))
    row = low.sample_table.set_index("").loc["<script>"]
    assert list(row.index[row == "†"]) == ["control/old", "All control", "All"]


def test_small_counts_are_hidden_with_their_complements(study):
    study.people["drug"] = ["yes"] + ["no"] * 39 + ["yes", "no"] * 44 + ["no", "lithium"]
    table = describe(study, categorical="drug", behaviour=False).sample_table.set_index("")
    assert "lithium" not in table.to_string()
    assert list(table.loc[["drug: yes", "drug: no"], "case/NA"]) == ["†", "†"]
    assert list(table.loc["drug: yes", ["case/old", "All case"]]) == ["15 (50%)", "†"]


def test_the_median_reaction_time_leaves_out_misses(make_study):
    study = make_study()
    before = describe(study)
    trials = study.cohort.trials
    missed = trials.assign(choice=np.nan, rt=99.0)
    study.cohort = replace(study.cohort, trials=pd.concat([trials, missed], ignore_index=True))
    for name, table in describe(study):
        pd.testing.assert_frame_equal(table, getattr(before, name))
