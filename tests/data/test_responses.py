import numpy as np
import pytest
from numpy import nan


def assert_column(cohort, column, expected):
    np.testing.assert_equal(cohort.trials[column].to_numpy(), expected)


def test_codes_and_misses(load):
    cohort = load(
        "participant,choice,outcome,best,rt / a,F,coin,x,1 / a,j,none,y,2 / a,k,coin,y,-1 "
        "/ a,slow,,,slow / a,k,none,,3",
        columns={"correct_option": "best"},
        options=["f", ["j", "k"]],
        outcomes={"win": "coin", "loss": "none"},
        codings={"best": ["x", "y"]},
        missed_when={"rt": -1, "choice": "slow"},
    )
    assert_column(cohort, "choice", [1, 0, nan, nan, 0])
    assert_column(cohort, "outcome", [1, -1, nan, nan, -1])
    assert_column(cohort, "correct_option", [1, 0, 0, 0, nan])
    assert_column(cohort, "rt", [1, 2, nan, nan, 3])


def test_a_key_and_where_option_a_was(load):
    cohort = load(
        "participant,key,at,outcome / a,f,L,1 / a,f,R,1 / a,j,R,0 / a,,L,",
        columns={"choice": "key", "side_of_a": "at"},
        codings={"key": ["f", "j"], "at": ["L", "R"]},
    )
    assert_column(cohort, "choice", [1, 0, 1, nan])


def test_a_side_and_where_the_correct_option_was(load):
    cohort = load(
        "participant,choice,at,correct_option,outcome / a,L,L,1,1 / a,L,R,1,0 / a,R,R,2,1",
        columns={"side_of_correct": "at"},
        codings={"choice": ["L", "R"]},
    )
    assert_column(cohort, "choice", [1, 0, 0])


def test_only_right_or_wrong_beside_the_correct_option(load):
    table = "participant,ok,correct_option,outcome / a,TRUE,1,1 / a,0,1,0 / a,no,2,0 / a,,2,"
    assert_column(load(table, columns={"correct": "ok"}), "choice", [1, 0, 1, nan])


def test_the_correct_option_is_carried_over_misses(load):
    table = "participant,choice,ok,outcome / a,,0, / a,1,1,1 / a,,0, / a,1,0,0 / b,,0, / b,1,1,1"
    assert_column(load(table, columns={"correct": "ok"}), "correct_option", [1, 1, 1, 0, 1, 1])


@pytest.mark.parametrize("offset", [-1, 0, 4])
@pytest.mark.parametrize(
    ("first", "expected"), [("a", [1, 1, 0]), ("b", [0, 0, 1]), ("first_choice", [0, 0, 1])]
)
def test_the_correct_option_from_the_task_with_a_row_absent(load, offset, first, expected):
    rows = [f"a,{1 + offset},,", f"a,{2 + offset},2,1", f"a,{4 + offset},1,1"]
    task = {"trials": 4, "reversals_after": 3, "first_correct": first}
    cohort = load(" / ".join(["participant,trial,choice,outcome", *rows]), task=task)
    assert_column(cohort, "correct_option", expected)


@pytest.mark.parametrize(
    ("rows", "config", "message"),
    [
        ("a,1,,1", {}, "row 2, column 'outcome' holds ''"),
        ("a,1,1,0", {"columns": {"correct": "ok", "correct_option": "choice"}}, "contradicts"),
        ("a,1,1,1", {"columns": {"correct": "ok", "choice": None}}, "correct option is known"),
        ("a,1,1,1", {"options": [1, "1.0"]}, "data.options: '1.0' is given two meanings"),
        ("a,1,1,1", {"codings": {"choise": [1, 2]}}, "Did you mean 'choice'"),
        (
            "a,1,1,1 / a,1,1,1 / a,1,1,1",
            {"task": {"trials": 2, "first_correct": "a"}},
            "3 trials of participant 'a' cannot be placed among the task's 2",
        ),
    ],
)
def test_refusals(refusal, rows, config, message):
    assert message in refusal(f"participant,choice,outcome,ok / {rows}", **config)
