import numpy as np
import pytest
from scipy import stats

from flexfit.analyses.behaviour.contrasts import contrast_table

EVEN = {"case/x": 20, "control/x": 20}


def table_of(made):
    table = contrast_table(made.whole().main)
    return table.set_index(["contrast", "condition", "measure"]).sort_index()


def test_a_group_difference_is_welchs_test_and_only_the_planted_one_holds(make_study):
    made = make_study(EVEN)
    table = table_of(made)
    row = table.loc["control − case in x", "", "win_stay"]
    case, control = (rows["win_stay"] for _, rows in made.behaviour.groupby("group"))
    welch = stats.ttest_ind(control, case, equal_var=False)
    assert row["p"] == pytest.approx(welch.pvalue)
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(welch.confidence_interval())
    corrected = welch.confidence_interval(1 - 0.01 / 3)
    assert [row["simultaneous_low"], row["simultaneous_high"]] == pytest.approx(corrected)
    assert row["effect_size"] == pytest.approx(welch.statistic * np.sqrt(2 / 20))
    assert list(table.query("holds").index.get_level_values("measure")) == ["win_stay"]


def test_a_small_group_that_happens_to_vary_little_gets_students_standard_error(make_study):
    made = make_study({"case/x": 5, "control/x": 40})
    made.behaviour.loc[:4, "accuracy"] = 0.73 + 0.001 * np.arange(5)
    row = table_of(made).loc["control − case in x", "", "accuracy"]
    student = stats.ttest_ind(made.behaviour["accuracy"][5:], made.behaviour["accuracy"][:5])
    assert row["mean"] / row["se"] == pytest.approx(student.statistic)


def test_conditions_are_paired_within_those_who_did_both(make_study):
    made = make_study(EVEN, {"drug": ["on", "off"]})
    made.behaviour = made.behaviour[1:]
    table = table_of(made)
    wide = made.behaviour.pivot(
        index=["group", "participant"], columns="condition", values="accuracy"
    ).dropna()
    case, control = wide.loc["case/x"], wide.loc["control/x"]
    row = table.loc["on − off in case/x", "on − off", "accuracy"]
    assert row["n"] == 19
    assert row["p"] == pytest.approx(stats.ttest_rel(case["on"], case["off"]).pvalue)
    crossed = table.loc["(control − case in x) × (on − off)", "on − off", "accuracy"]
    gaps = [(group["on"] - group["off"]).mean() for group in (control, case)]
    assert crossed["mean"] == pytest.approx(gaps[0] - gaps[1])


@pytest.mark.parametrize("sizes", [{"case/x": 9}, {"case/x": 2, "control/x": 9}])
def test_one_group_or_two_people_give_no_table(make_study, sizes):
    assert contrast_table(make_study(sizes).whole().main).empty
