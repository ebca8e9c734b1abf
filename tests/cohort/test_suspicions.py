import numpy as np
import pandas as pd
import pytest


@pytest.fixture(params=["with correct option", "without"])
def columns(request):
    return {"correct_option": None} if request.param == "without" else {}


@pytest.mark.parametrize("people", [1, 3, 60])
@pytest.mark.parametrize(("beta", "eta"), [(0, 0.4), (1, 0.1), (2, 0.4), (50, 1), (50, 0.3)])
def test_honest_cohorts_pass(load, play, columns, people, beta, eta):
    table = play(people, beta=beta, eta=eta, seed=people)
    assert len(load(table, columns=columns).participants) == people


def test_constant_responders_pass(load, play, columns):
    table = play(30)
    table["outcome"] = table["outcome"].where(table["choice"] == 1, 1 - table["outcome"])
    assert len(load(table.assign(choice=1), columns=columns).participants) == 30


def test_swapped_outcomes(load, refusal, play, columns):
    config = {"columns": columns, "outcomes": {"win": 0, "loss": 1}}
    assert "add swapped_outcomes to data.accept" in refusal(play(), **config)
    assert len(load(play(), accept="swapped_outcomes", **config).participants) == 20


def test_outcomes_swapped_for_one_person(refusal, play):
    table = play(trials=200)
    table["outcome"] ^= table["participant"] == "p003"
    assert "for p003." in refusal(table)


def test_choice_is_accuracy(refusal, play, columns):
    table = play(seed=1)
    table["choice"] = 2 - (table["choice"] == table["correct_option"])
    message = refusal(table, columns=columns)
    assert "choice_is_accuracy" in message
    assert "swapped" not in message


def test_outcome_is_accuracy(load, refusal, play):
    table = play()
    table["key_resp.corr"] = (table["choice"] == table["correct_option"]).astype(int)
    assert "outcome_is_accuracy" in refusal(table, columns={"outcome": "key_resp.corr"})
    assert len(load(play(win=1)).participants) == 20


def test_choice_is_side(refusal, play, columns):
    table = play(40, seed=1)
    table["choice"] = np.random.default_rng(0).integers(1, 3, len(table))
    assert "choice_is_side" in refusal(table, columns=columns)


def test_one_person_under_two_ids(refusal, play):
    table = play(beta=1)
    copy = table[table["participant"] == "p004"].assign(participant="p999")
    assert "'p004' (trials.csv) and 'p999'" in refusal(pd.concat([table, copy]))


def test_one_person_pasted_twice(refusal, play):
    table = play(beta=1).drop(columns="trial")
    copy = table[table["participant"] == "p004"]
    assert "'p004' (trials.csv) has the same trials twice" in refusal(pd.concat([table, copy]))


def test_equal_reaction_times_expose_a_short_copy(refusal, play):
    table = play(1, trials=12).assign(rt=np.arange(12) + 300)
    assert "duplicate_participants" in refusal(pd.concat([table, table.assign(participant="x")]))
