import pickle

import numpy as np
import pandas as pd
import pytest

from flexfit.data import series

HEAD = "participant,trial,choice,outcome"


def test_the_tidy_table(load):
    cohort = load(
        "Participant,block,Trial,choice,outcome,RT / b,1,1,2,0,0.5 / 007,10,5,1.0,1,1 "
        "/ 007,2,4,NA,1, / 007,2,3,2,1,2",
        columns={"run": "block"},
    )
    expected = {
        "participant": ["007", "007", "007", "b"],
        "group": "all",
        "condition": "",
        "run": ["2", "2", "10", "1"],
        "series": [0, 0, 1, 2],
        "position": [0, 1, 0, 0],
        "trial": [3, 4, 5, 1],
        "choice": [0, np.nan, 1, 0],
        "outcome": [1, np.nan, 1, -1],
        "correct_option": np.nan,
        "onset": np.nan,
        "duration": np.nan,
        "rt": [2, np.nan, 1, 0.5],
        "file": "trials.csv",
    }
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(cohort)).trials, pd.DataFrame(expected))
    assert "Trials: 4, in 3 series of 1 to 2\nMissed: 1 (25.0%)" in cohort.summary()


@pytest.mark.parametrize("seed", range(3))
def test_row_order_and_file_layout_do_not_matter(load, write, play, seed):
    table = play(people=5, seed=seed)
    expected = load(table).trials.drop(columns="file")
    for person, rows in table.sample(frac=1, random_state=seed).groupby("participant"):
        write(f"each/{person}.csv", rows.drop(columns="participant"))
    for cohort in [load(table[::-1]), load(trials="each/{participant}.csv")]:
        pd.testing.assert_frame_equal(cohort.trials.drop(columns="file"), expected)


def test_groups_and_crossed_conditions_from_paths(load, write):
    write("td/a_drug.csv", "day,choice,outcome / 10,1,1 / 2,2,1 / 10,2,0")
    write("td/a_placebo.csv", "Outcome;Choice;Day / 0;1;2")
    cohort = load(
        trials="{dx}/{participant}_{pill}.csv",
        groups={"by": "dx"},
        columns={"condition": ["pill", "day"]},
        condition_levels={"pill": ["placebo", "drug"]},
    )
    assert cohort.conditions.index.tolist() == ["placebo/2", "drug/2", "drug/10"]
    assert cohort.conditions["day"].tolist() == ["2", "2", "10"]
    assert cohort.trials[["group", "series", "trial", "choice"]].to_numpy().tolist() == [
        ["td", 0, 1, 1],
        ["td", 1, 1, 0],
        ["td", 2, 1, 1],
        ["td", 2, 2, 0],
    ]


def test_an_id_from_two_columns(load):
    columns = {"participant": ["site", "n"]}
    cohort = load("site,n,choice,outcome / x,1,1,1 / y,1,1,1", "site,n / x,1", columns=columns)
    assert cohort.labels("site").fillna("?").to_dict() == {"x_1": "x", "y_1": "y"}


def test_dropped_rows_are_reported(load):
    cohort = load(
        "participant,kind,choice,outcome / a,intro,x,x / ,,, / a,task,1,1 / b,intro,,",
        keep_rows={"kind": "task"},
    )
    assert len(cohort.trials) == 1
    assert "keep_rows dropped 2 rows" in cohort.summary()
    assert "Empty rows" in cohort.summary()
    assert cohort.exclusions.to_numpy().tolist() == [["b", "no trials"]]


def test_all_problems_come_at_once(refusal, write):
    write("t/1.csv", f"{HEAD} / a,1,3,1 / a,2,1,9 / a,2,1,1 / ,3,1,1")
    write("t/2.csv", "participant,choise,outcome / b,1,1")
    write("t/3.csv", "participant,choise,outcome / c,1,1")
    message = refusal(people="participant,dx / a,", groups={"by": "dx"}, trials="t/*.csv")
    for part in [
        "6 problems",
        "t/2.csv has no column 'choice'. Did you mean 'choise'? The same goes for 1 more",
        "t/1.csv, row 2, column 'choice' holds '3'",
        "t/1.csv, row 3, column 'outcome' holds '9'",
        "t/1.csv, row 4: trial 2 of participant 'a' is a duplicate of t/1.csv, row 3",
        "t/1.csv, row 5, column 'participant' holds ''",
        "'a' has no group",
    ]:
        assert part in message


def test_one_series_in_two_files_needs_trial_numbers(refusal, write):
    for name in ["a.csv", "a copy.csv"]:
        write(name, "participant,choice,outcome / a,1,1")
    assert "already has trials in a copy.csv" in refusal(trials="*.csv")


@pytest.mark.parametrize("number", ["", "1.5", "practice"])
def test_trial_numbers_are_whole(refusal, number):
    assert f"row 2, column 'trial' holds '{number}'" in refusal(f"{HEAD} / a,{number},1,1")


def test_a_series_has_a_limit(refusal, monkeypatch):
    monkeypatch.setattr(series, "MAX_SERIES_TRIALS", 1)
    assert "over 1 trials in one run" in refusal(f"{HEAD} / a,1,1,1 / a,2,1,1")


def test_a_header_alone_is_refused(refusal):
    assert "no trials" in refusal(HEAD)


def test_hostile_labels_stay_text(load):
    labels = ["../x", "007", "<script>", "=1+1", "NA", 'a"b', "对照"]
    table = pd.DataFrame({"participant": labels, "dx": labels, "choice": 1, "outcome": 1})
    people = load(table, groups={"by": "dx"}).participants
    assert people.index.tolist() == people["group"].tolist() == labels


def test_a_key_with_nothing_under_it_keeps_its_default(load):
    assert len(load(f"{HEAD} / a,1,1,1", exclude=None, columns=None).trials) == 1


def test_rows_are_kept_where_a_column_is_filled_in(load):
    table = "participant,loop.thisN,choice,outcome / a,,, / a,0,1,1 / a,1,2,0 / a,NA,1,1"
    assert list(load(table, keep_rows={"loop.thisN": "*"}).trials["choice"]) == [1, 0]


def test_ids_that_lost_their_zeros_get_one_message(refusal):
    table = "participant,choice,outcome / 001,1,1 / 002,2,0 / 003,1,0"
    message = refusal(table, "participant,arm / 1,x / 2,x / 3,y", groups={"by": ["arm"]})
    assert "The same goes for 002, 003" in message and message.count("has no group") <= 1


@pytest.mark.parametrize("title", ["# PRL v2", "PRL"])
def test_a_title_above_rows_with_no_header(load, title):
    cohort = load(f"{title} / a,1,1 / a,2,0", header=["participant", "choice", "outcome"])
    assert cohort.trials["choice"].tolist() == [1, 0]


def test_the_sides_coding_serves_the_key_too(load):
    table = "participant,key,pos,outcome / a,left,left,1 / a,left,right,0"
    columns = {"choice": "key", "side_of_a": "pos"}
    cohort = load(table, columns=columns, codings={"pos": ["left", "right"]})
    assert cohort.trials["choice"].tolist() == [1, 0]


def test_only_check_names_files_whose_paths_may_hold_a_diagnosis(load, write):
    write("ASD/p1.csv", "choice,outcome / 1,1 / 2,0")
    write("ASD/p2.csv", "choice,outcome / ")
    cohort = load(trials="{diagnosis}/{participant}.csv")
    assert "ASD/p2.csv" in cohort.summary() and "ASD" not in "".join(cohort.notes)
