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
    kept = load(table.assign(choice=1), columns=columns, exclude_if={"one_option": False})
    assert len(kept.participants) == 30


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


def test_equal_reaction_times_expose_a_copy_that_was_cut_short(refusal, play):
    table = play(1).assign(rt=np.arange(80) + 300)
    copy = table[:-1].assign(participant="x")
    assert "'p000' (trials.csv) and 'x'" in refusal(pd.concat([table, copy]))


@pytest.mark.parametrize(("time", "code"), [(np.nan, ""), (0, 0)])
def test_timeouts_scored_as_errors(load, refusal, play, time, code):
    table = play(12).assign(rt=np.random.default_rng(0).uniform(0.3, 1, 960))
    table.loc[::40, "rt"] = time
    assert load(table).trials["choice"].notna().all()  # lost times, with wins among them
    table.loc[::40, "outcome"] = 0
    advice = f"data.missed_when: {{rt: [{code if code == 0 else '""'}]}}"
    assert "24 trials have no time" in (message := refusal(table)) and advice in message
    assert load(table, missed_when={"rt": code}).trials["choice"].isna().sum() == 24


def test_sessions_that_would_be_merged(load, refusal, play):
    table = play(3)
    table = table.assign(Session=1 + (table.pop("trial") > 40))
    assert "row 42: column 'Session' changes within" in refusal(table)
    assert load(table, columns={"run": "session"}).trials["series"].nunique() == 6
    assert load(table, accept="merged_sessions").trials["series"].nunique() == 3


def test_rows_sorted_by_something_else(load, refusal, play):
    table = play(3).rename(columns={"trial": "trial_number"})
    expected, shuffled = load(table).trials, table.sample(frac=1, random_state=0)
    assert "not in the order of column 'trial_number'" in refusal(shuffled)
    assert load(shuffled, columns={"trial": "trial_number"}).trials.equals(expected)
    by_block = table.assign(trial_number=table["trial_number"] % 20)
    assert load(by_block).trials.equals(expected)


@pytest.mark.parametrize("jitter", [0, 16])
def test_timeouts_at_the_deadline(load, refusal, play, jitter):
    rng = np.random.default_rng(0)
    table = play(12).assign(rt=rng.integers(300, 1500, 960))
    table.loc[::40, "rt"] = 1500 + rng.integers(0, jitter + 1, 24)
    assert load(table).trials["choice"].notna().all()  # slow, with wins among them
    table.loc[::40, "outcome"] = 0
    assert "add unmarked_misses" in refusal(table)
    assert load(table, missed_when={"rt": {"min": 1500}}).trials["choice"].isna().sum() == 24


def test_keys_for_both_the_choice_and_the_correct_option(load, refusal, play):
    table = play(10)
    paid = table["choice"].where(table["outcome"] == 1, 3 - table["choice"])
    assert len(load(table.assign(correct_option=paid)).participants) == 10
    swapped = np.random.default_rng(0).random(len(table)) < 0.5
    table.loc[swapped, ["choice", "correct_option"]] = 3 - table[["choice", "correct_option"]]
    assert "add restless_correct_option" in refusal(table)


def test_sides_where_feedback_is_too_weak_for_skill_to_show(refusal, play):
    table = play(60, win=0.7, beta=0.7).drop(columns="correct_option")
    table["choice"] = np.random.default_rng(0).integers(1, 3, len(table))
    assert "add choice_is_side" in refusal(table)
