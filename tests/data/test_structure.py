import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table(play):
    """Eight people, whose correct option reverses after trials 20, 40 and 60."""
    halves = [play(8, trials=40, seed=seed).assign(half=seed) for seed in (0, 1)]
    table = pd.concat(halves).sort_values(["participant", "half"], ignore_index=True)
    return table.assign(trial=table["trial"] + 40 * table.pop("half"))


@pytest.mark.parametrize("name", ["t", "trialNr", "Durchgang"])
@pytest.mark.parametrize("order", ["as text", "shuffled", "backwards"])
def test_rows_out_of_order_whatever_the_count_is_called(load, refusal, play, name, order):
    table = play().rename(columns={"trial": name})
    mixed = {
        "as text": table.sort_values(name, key=lambda count: count.astype(str), kind="stable"),
        "shuffled": table.sample(frac=1, random_state=0),
        "backwards": table[::-1],
    }[order]
    assert f"not in the order of column {name!r}" in refusal(mixed)
    assert load(mixed, columns={"trial": name}).trials.equals(load(table).trials)


def test_shuffled_stimuli_and_countdowns_are_not_counts(load, table):
    picture = np.random.default_rng(0).permuted(np.tile(np.arange(80), (8, 1)), axis=1).ravel()
    table = table.assign(picture=picture, left=80 - table.pop("trial"))
    assert len(load(table).trials) == 640


@pytest.mark.parametrize("screens", [["pick", "cross"], ["pick", "wait", "show"]])
@pytest.mark.parametrize("blank", [False, True])
def test_several_rows_for_each_trial(load, refusal, table, screens, blank):
    table = table.drop(columns="trial")
    long = table.merge(pd.DataFrame({"screen": screens}), how="cross")
    if blank:
        long["choice"] = long["choice"].where(long["screen"] == "pick")
    message = refusal(long)
    assert f"fill {len(screens)} rows" in message and "keep_rows: {screen: pick}" in message
    assert load(long, keep_rows={"screen": "pick"}).trials.equals(load(table).trials)


@pytest.mark.parametrize("known", [{}, {"correct_option": None}])
@pytest.mark.parametrize(("name", "levels"), [("pill", ["off", "on"]), ("run", [1, 2])])
def test_a_part_of_the_experiment_that_is_not_mapped(load, refusal, table, name, levels, known):
    table[name] = np.where(table["trial"] > 40, *levels[::-1])
    table = table.drop(columns=list(known))
    assert f"row 42: column {name!r} changes within" in refusal(table)
    assert len(load(table, columns={"condition": name}).conditions) == 2
    assert load(table, accept="merged_sessions").trials["series"].nunique() == 8


def test_interleaved_conditions(refusal, table):
    table["condition"] = np.random.default_rng(0).choice(["gain", "loss"], len(table))
    assert "column 'condition' changes within" in refusal(table)


@pytest.mark.parametrize("known", [[], ["correct_option"]])
def test_a_column_that_only_counts_reversals_passes(load, table, known):
    table["block"] = (table["trial"] - 1) // 20
    assert len(load(table.drop(columns=known)).trials) == 640


def test_a_column_of_acquisition_and_reversal_passes(load, table):
    assert len(load(table.assign(phase=table["trial"] > 20)).trials) == 640


def test_short_runs_need_trial_numbers(load, refusal, table):
    task = {"trials": 80, "reversals_after": [20, 40, 60], "first_correct": "a"}
    gapped = table.drop(index=[3, 4])
    unscored = gapped.drop(columns="correct_option")
    derived = load(unscored, task=task).trials["correct_option"]
    assert derived.tolist() == (2 - gapped["correct_option"]).tolist()
    assert "has 78 of the task's 80" in refusal(unscored.drop(columns="trial"), task=task)
    assert len(load(unscored.drop(columns="trial"), task=task, accept="short_runs").trials) == 638
