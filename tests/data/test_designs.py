"""More options, inputs, amounts, the option that paid, and blocks that carry over."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan

from flexfit.data.trials import Trials

PAID = {"rewarded_option": "paid"}
CARRIED = {"columns": {"condition": "block"}, "carry_over": "block"}


def trials_of(cohort):
    return Trials.from_frame(cohort.trials, list(cohort.conditions.index))


@pytest.mark.parametrize("options", [2, 3, 8])
def test_the_options_are_numbered_as_listed(load, options):
    codes = list("zyxwvuts"[:options])
    rows = [f"a,{code},1,{codes[-1]}" for code in [*codes, ""]]
    cohort = load(" / ".join(["participant,choice,outcome,correct_option", *rows]), options=codes)
    trials = trials_of(cohort)
    assert trials.options == options and trials.choice.tolist() == [*range(1, options + 1), 0]
    assert set(trials.correct) == {options}
    assert f"Chose A: {1 / options:.1%}" in cohort.summary()


def test_an_option_that_nobody_chose_still_counts(load):
    cohort = load("participant,choice,outcome / a,1,1 / a,2,0", options=[1, 2, 3])
    assert trials_of(cohort).chance == 1 / 3


def test_each_run_has_its_own_three_options(load):
    table = "participant,run,choice,outcome / a,1,c,1 / a,1,a,1 / a,1,b,1 / a,2,x10,0 / a,2,x9,0"
    task = {"trials": 3, "options": 3}
    cohort = load(table, columns={"run": "run"}, options="per_run", task=task)
    assert trials_of(cohort).choice.tolist() == [3, 1, 2, 2, 1]


def test_inputs_by_option_and_for_all(load):
    table = 'participant;choice;outcome;g;b;cost / a;1;1;0,5;2;7 / a;;;late;;"" / a;2;0;3;-4;8'
    cohort = load(table, inputs={"size": ["g", "B"], "cost": "cost"})
    inputs = trials_of(cohort).inputs
    assert inputs["size"][[0, 2]].tolist() == [[0.5, 2], [3, -4]]
    assert inputs["cost"][[0, 2]].tolist() == [[7, 7], [8, 8]]
    assert np.isfinite(inputs["size"]).all()


@pytest.mark.parametrize(("cells", "expected"), [("20,80", [0.25, 1]), ("0.2,0.8", [0.2, 0.8])])
def test_magnitudes_in_points_are_brought_to_a_probabilitys_scale(load, cells, expected):
    cohort = load(
        f"participant,choice,outcome,g,b / a,1,1,{cells}", inputs={"magnitude": ["g", "b"]}
    )
    assert trials_of(cohort).inputs["magnitude"].tolist() == [expected]
    assert ("divided by 80" in cohort.summary()) == (expected[1] == 1)


@pytest.mark.parametrize(
    "config",
    [
        {"columns": {"choice": "key", "side_of_a": "a"}, "codings": {"key": ["L", "R"]}},
        {"columns": {"choice": "key", "side_of_correct": "best"}, "codings": {"key": ["L", "R"]}},
        {"inputs": {"side": ["a", "b"]}},
    ],
)
def test_sides_become_an_input(load, config):
    rows = "p,1,L,L,R,L,1,1 / p,2,L,R,L,R,1,0 / p,1,R,R,L,L,2,0"
    trials = trials_of(
        load(f"participant,choice,key,a,b,best,correct_option,outcome / {rows}", **config)
    )
    assert trials.choice.tolist() == [1, 2, 1]
    assert trials.inputs["side"].tolist() == [[1, 2], [2, 1], [2, 1]]


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        ({"win_above": 0}, [0.25, 1, 0, nan, -0.5]),
        ({"win_above": 10, "scale": 10}, [0, 3, -1, nan, -3]),
        ({"win": [10, 40], "loss": [0, -20]}, [1, 1, -1, nan, -1]),
    ],
)
def test_amounts(load, outcomes, expected):
    table = "participant,choice,outcome / a,1,10 / a,2,40 / a,1,0 / a,,999 / a,2,-20"
    cohort = load(table, outcomes=outcomes)
    np.testing.assert_equal(cohort.trials["outcome"].to_numpy(), expected)
    np.testing.assert_equal(trials_of(cohort).outcome, np.nan_to_num(expected))


def test_amounts_need_wins_and_losses(refusal, play):
    table = play(4).eval("outcome = 40 + 20 * outcome")
    assert "every amount is above" in refusal(table, outcomes={"win_above": 0})


def test_the_option_that_paid_gives_the_feedback(load):
    table = "participant,choice,paid,outcome / a,1,1,x / a,2,3,x / a,,,x / a,3,3,x"
    trials = trials_of(load(table, columns=PAID, options=[1, 2, 3]))
    assert trials.outcome.tolist() == [1, -1, 0, 1]
    assert trials.inputs["paid"][[0, 1, 3]].tolist() == [[1, 0, 0], [0, 0, 1], [0, 0, 1]]


@pytest.mark.parametrize("correct_option", ["correct_option", None])
def test_feedback_and_the_option_that_paid_are_not_taken_for_each_other(
    load, refusal, play, correct_option
):
    table = play(6).eval("paid = (choice == 1) == (outcome == 1)")
    known, codings = {"correct_option": correct_option}, {"paid": [1, 0]}
    cohort = load(table, columns=known | PAID, codings=codings)
    assert ((cohort.trials["outcome"] > 0) == table["outcome"]).all()
    message = refusal(table, columns=known | {"outcome": "paid"})
    assert "name it in data.columns.rewarded_option" in message and "problems" not in message
    mistaken = known | {"rewarded_option": "outcome"}
    message = refusal(table, columns=mistaken, codings={"outcome": [1, 0]})
    assert "name it in data.columns.outcome" in message


def test_blocks_carry_over_in_each_persons_own_order(load):
    rows = "a,x,v,1,1 / a,x,s,2,1 / a,x,v,1,0 / a,y,s,1,1 / b,x,s,2,0 / b,x,v,2,1"
    table = f"participant,drug,block,choice,outcome / {rows}"
    trials = trials_of(load(table, columns={"condition": ["block", "drug"]}, carry_over="block"))
    assert trials.length.tolist() == [3, 1, 2] and trials.choice.tolist() == [1, 2, 1, 1, 2, 2]
    assert trials.conditions == ["s/x", "s/y", "v/x"]
    assert trials.block.tolist() == [2, 0, 2, 1, 0, 2]
    assert trials.factors == {"block": ["s", "s", "v"], "drug": ["x", "y", "x"]}


@pytest.mark.parametrize("trial", ["trial", None])
def test_runs_in_files_of_their_own_carry_over_in_natural_order(load, write, trial):
    write("a_10.csv", "trial,onset,block,choice,outcome / 1,0,s,1,0 / 2,3,s,1,0")
    write("a_9.csv", "trial,onset,block,choice,outcome / 1,0,v,2,1 / 2,3,s,2,1")
    columns = {"run": "scan", "condition": "block", "trial": trial}
    cohort = load(trials="{participant}_{scan}.csv", columns=columns, carry_over=["scan", "block"])
    trials = trials_of(cohort)
    assert trials.length.tolist() == [4] and trials.choice.tolist() == [2, 2, 1, 1]
    assert not any("Onsets" in note for note in cohort.notes)


def test_a_counter_that_only_cuts_up_carried_blocks_is_no_session(load, refusal, play):
    table = play(4, 120)
    trial = table["trial"] - 1
    cut = table.assign(block=np.where(trial < 60, "s", "v"), run=trial // 40)
    assert trials_of(load(cut, **CARRIED)).length.tolist() == [120] * 4
    twice = table.assign(block=np.where((trial + 30) % 120 < 60, "s", "v"), run=trial // 50)
    assert "column 'run' changes" in refusal(twice, **CARRIED)


def test_tidy_trials_survive_a_round_trip(load):
    table = "participant,choice,paid,won,m,correct_option / a,3,3,5,1,2 / a,1,2,-2,3,3"
    config = {"options": [1, 2, 3], "inputs": {"m": "m"}, "outcomes": {"win_above": 0}}
    cohort = load(table, columns=PAID | {"outcome": "won"}, **config)
    again = trials_of(cohort).to_frame()
    pd.testing.assert_frame_equal(again, cohort.trials[again.columns])
    assert len(again.columns) == 10


THREE = {"options": [1, 2, 3]}


@pytest.mark.parametrize(
    ("row", "config", "message"),
    [
        ("3,1,1,1", {}, "row 2, column 'choice' holds '3'"),
        ("1,7,1,1", {}, "write `outcomes: {win_above: 0}`"),
        ("1,lots,1,1", {"outcomes": {"win_above": 0}}, "column 'outcome' holds 'lots': not a n"),
        ("1,1,1,", {"inputs": {"size": "m"}}, "row 2, column 'm' holds '': an answered trial"),
        ("1,1,1,", {"inputs": {"side": ["paid", "m"]}}, "column 'm' holds '': an answered trial"),
        ("1,1,1,1", {"inputs": {"size": "mm"}}, "has no column 'mm'. Did you mean 'm'"),
        ("1,1,1,1", THREE | {"inputs": {"size": ["m", "m"]}}, "one for each of the 3 options"),
        ("1,1,0,1", {"columns": PAID}, "row 2, column 'paid' holds '0': not in the coding"),
        ("1,1,2,1", {"columns": PAID | {"outcome": "outcome"}}, "contradicts the choice and"),
        ("1,1,1,1", THREE | {"columns": {"side_of_a": "m"}}, "Give the chosen option itself"),
        ("1,1,1,1", THREE | {"columns": {"correct": "m"}}, "a wrong choice does not tell"),
        ("1,1,1,1", THREE | {"codings": {"choice": [1, 2]}}, "give 3 codes (A, B, C), not 2"),
        ("1,1,1,1", {"task": {"trials": 5, "options": 3}}, "task.options is 3, but data.options"),
        ("1,1,1,1", {"columns": {"condition": "m"}, "carry_over": "m"}, "data.carry_over: 'm'"),
    ],
)
def test_refusals(refusal, row, config, message):
    assert message in refusal(f"participant,choice,outcome,paid,m / a,{row}", **config)


def test_a_rule_can_exclude_those_who_have_no_group(load, refusal):
    table = "participant,choice,outcome / a,1,1 / b,1,1 / c,1,1"
    people, groups = "participant,dx / a,NA / b,", {"by": "dx"}
    assert "data.exclude_if: {missing: dx}" in refusal(table, people, groups)
    cohort = load(table, people, groups, exclude_if={"missing": "dx"})
    assert cohort.participants["group"].to_dict() == {"a": "NA"}
    assert cohort.exclusions.to_numpy().tolist() == [["b", "dx is missing"], ["c", "dx is missing"]]
