import numpy as np
import pandas as pd
import pyreadstat
import pytest
import rdata
from scipy.io import savemat

TIDY = ["participant", "choice", "outcome"]
LOG = {
    "columns": {"choice": "event", "outcome": "event"},
    "options": ["L", "R"],
    "outcomes": {"win": "food", "loss": "buzz"},
}


def log(events):
    return " / ".join(["participant,event", *(event.replace(":", ",") for event in events.split())])


def test_an_outcome_belongs_to_its_own_participants_last_choice(load):
    cohort = load(log("a:food a:L b:R a:food a:food a:R b:L b:food"), **LOG)
    expected = [["a", 1, 1], ["a", 0, -1], ["b", 0, -1], ["b", 1, 1]]
    assert cohort.trials[TIDY].to_numpy().tolist() == expected
    assert "first choice were dropped (1)" in cohort.summary()


def test_outcomes_in_their_own_rows_and_column(load):
    cohort = load("participant,choice,outcome / a,1, / a,,0 / a,2, / a,,1")
    assert cohort.trials[TIDY].to_numpy().tolist() == [["a", 1, -1], ["a", 0, 1]]


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ("a:L a:light a:food", "row 3, column 'event' holds 'light'"),
        ("a:L a:food a:buzz", "row 4, column 'event' holds 'buzz'"),
        ("a:L a:buzz a:R", "row 4, column 'event (after the choice)' holds ''"),
    ],
)
def test_faults_in_a_log(refusal, events, message):
    assert message in refusal(log(events), **LOG)


def test_new_pictures_in_each_run(load, refusal, play):
    table = pd.concat([play(3, seed=run).assign(block=run) for run in (1, 2)], ignore_index=True)
    table.loc[5, "choice"] = np.nan
    config = {"columns": {"run": "block"}}
    expected = load(table, **config).trials
    first = 8 * table["block"] + 20 * pd.factorize(table["participant"])[0]
    table[["choice", "correct_option"]] = table[["choice", "correct_option"]].add(first, axis=0)
    assert "options: per_run" in refusal(table, **config)
    assert load(table, options="per_run", **config).trials.equals(expected)
    table.loc[6, "choice"] = 500
    assert "500" in refusal(table, options="per_run", **config)


def test_a_condition_with_its_own_codes(load, refusal, play):
    table = pd.concat([play(3, seed=n).assign(frame=f) for n, f in enumerate(["gain", "avoid"])])
    config = {"columns": {"condition": "frame"}}
    expected = load(table, **config).trials
    table["outcome"] -= table["frame"] == "avoid"
    assert "'avoid' has no win" in refusal(table, outcomes={"win": 1, "loss": [0, -1]}, **config)
    codes = {"win": 1, "loss": 0, "by_condition": {"avoid": {"win": 0, "loss": -1}}}
    assert load(table, outcomes=codes, **config).trials.equals(expected)
    codes["by_condition"] = {"aviod": {"win": 0, "loss": -1}}
    assert "Did you mean 'avoid'" in refusal(table, outcomes=codes, **config)


@pytest.mark.parametrize("error", ["#REF!", "#N/A", "#DIV/0!"])
def test_a_formula_error_is_not_a_miss(load, refusal, error):
    rows = {"participant": "a", "choice": [1, error, None], "outcome": [1, 0, error]}
    pd.DataFrame(rows).to_excel("t.xlsx", index=False)
    message = refusal(trials="t.xlsx")
    assert f"row 3, column 'choice' holds {error!r}: a formula" in message
    assert "outcome" not in message
    assert load(trials="t.xlsx", missed_when={"choice": error}).trials["choice"].count() == 1


def vectors(table):
    return {name: column.to_numpy() for name, column in table.items()}


SAVERS = {
    "vectors.mat": lambda path, table: savemat(path, vectors(table) | {"keys": [1, 2], "v": 3}),
    "struct.mat": lambda path, table: savemat(path, {"log": vectors(table)}, oned_as="column"),
    "records.mat": lambda path, table: savemat(path, {"log": table.to_records(index=False)}),
    "t.rds": rdata.write_rds,
    "t.RData": lambda path, table: rdata.write_rda(path, {"log": table, "seed": 3}),
    "t.sav": lambda path, table: pyreadstat.write_sav(table, path),
    "t.dta": lambda path, table: pyreadstat.write_dta(table, path),
    "t.sas7bdat": lambda path, table: pyreadstat.write_sas7bdat(table, path),
}


@pytest.mark.parametrize("name", SAVERS)
def test_other_programs_files_read_as_their_csv(load, refusal, write, play, name):
    table = play(3).astype({"participant": object})
    table.loc[5, "choice"] = np.nan
    SAVERS[name](name, table)
    expected = load(table).trials.drop(columns="file")
    pd.testing.assert_frame_equal(load(trials=name).trials.drop(columns="file"), expected)
    assert "cannot be opened" in refusal(trials=write(name, b"damaged" * 40))


def test_whole_numbers_however_they_were_saved(load):
    table = "participant,run,choice,outcome / 1.0,1,1,1 / 2.0,01,1,1 / 3.0,1.0,1,1 / 4.0,1,1,1"
    people = "participant,age / 1,20 / 2,30 / 3,40"
    cohort = load(table, people, columns={"run": "run"}, exclude={"4.0": "ill"})
    assert cohort.numbers("age").to_dict() == {"1": 20, "2": 30, "3": 40}
    assert set(cohort.trials["run"]) == {"1"}
    assert len(load("participant,choice,outcome / 007,1,1 / 7,1,1 / 7.0,1,1").participants) == 3


@pytest.mark.parametrize("config", [{}, {"participants_id": ""}])
def test_ids_under_an_empty_first_header(load, config):
    people = '"","g","h" / "b",0.5,1 / "a",-1,2'
    cohort = load("participant,choice,outcome / a,1,1 / b,1,1", people, **config)
    assert cohort.numbers("g").to_dict() == {"a": -1, "b": 0.5}


def test_row_numbers_are_not_taken_for_ids(refusal):
    message = refusal("participant,choice,outcome / 1,1,1", '"","id" / "1",2 / "2",1')
    assert "no column 'participant'" in message and "Choose from: id" in message
