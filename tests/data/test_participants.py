import numpy as np
import pandas as pd
import pytest

from flexfit.config.data import Groups
from flexfit.data.participants import join_participants, read_participants
from flexfit.errors import FlexfitError

TRIALS = "participant,choice,outcome / 01,1,1 / 02,2,0"


def test_works_without_trials(write):
    table = read_participants(write("p.csv", "ID,Dx,iq / b,None,999.0 / a,NA,NA / c,x,1"), ["id"])
    people = join_participants(["b", "a"], [table], Groups(by="dx"), ["999"])
    assert people[["group", "dx"]].to_dict("index") == {
        "a": {"group": "NA", "dx": "NA"},
        "b": {"group": "None", "dx": "None"},
    }
    assert people["iq"].isna().all()
    assert join_participants(["a"])["group"].tolist() == ["all"]


def test_a_column_called_group_among_several(load):
    people = "participant,group,age / 01,asd,child / 02,TD,adult"
    groups = {"by": ["group", "age"], "contrast": {"group": ["ASD", "TD"]}}
    cohort = load(TRIALS, people, groups)
    assert cohort.trials["group"].tolist() == ["ASD/child", "TD/adult"]
    assert cohort.labels("Group").tolist() == ["ASD", "TD"]
    assert cohort.groups.loc["ASD/child"].to_dict() == {"group": "ASD", "age": "child"}


def test_numbers_name_the_faulty_cell(load):
    cohort = load(TRIALS, "participant;IQ;age / 02;;ten / 01;99,5;9")
    np.testing.assert_equal(cohort.numbers("iq").to_numpy(), [99.5, np.nan])
    with pytest.raises(FlexfitError, match=r"people\.csv, row 2, column 'age' holds 'ten'"):
        cohort.numbers("age")
    with pytest.raises(FlexfitError, match="Did you mean 'age'"):
        cohort.labels("agee")


def test_covariates_from_the_trial_table(load):
    table = "participant,dx,age,key,choice,outcome / a,x,9,f,1,1 / a,,9,j,1,1 / b,y,,f,1,1"
    cohort = load(table, groups={"by": "dx"})
    assert cohort.participants.fillna("?").to_dict("list") == {
        "group": ["x", "y"],
        "dx": ["x", "y"],
        "age": ["9", "?"],
    }


def test_a_listed_person_without_trials_is_logged(load):
    cohort = load(TRIALS, "code,dx / 01,x / 02,x / 03,", {"by": "dx"}, participants_id="code")
    assert cohort.exclusions.to_numpy().tolist() == [
        ["03", "in the participants table, but has no trials"]
    ]


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ("01,x / 2,y", "participant '02', but people.csv has '2'"),
        ("01,x / sub-02,y", "participant '02', but people.csv has 'sub-02'"),
        ("P1,x / P2,y", "No ID of people.csv"),
        ("01,x / 02,n/a", "'02' has no group: people.csv, row 3"),
        ("01,x", "'02' has no group"),
        ("01,x / 02,y / 01,y", "rows 2, 4: '01' repeats"),
        ("01,x / 02,y / ,y", "row 4: the ID is empty"),
        ("01,asd / 02,ASD", "holds 'ASD', but other rows hold 'asd'"),
    ],
)
def test_refusals(refusal, people, message):
    assert message in refusal(TRIALS, f"participant,dx / {people}", {"by": "dx"})


def test_groups_must_be_consistent(refusal):
    table = "participant,dx,choice,outcome / a,x,1,1"
    assert "row 3, column 'dx' holds 'y'" in refusal(table + " / a,y,1,1", groups={"by": "dx"})
    assert "'y' in people.csv, row 2 but 'x'" in refusal(
        table, "participant,dx / a,y", {"by": "dx"}
    )
    groups = {"by": "dx", "contrast": {"dx": ["x", "z"]}}
    assert "nobody has dx 'z'" in refusal(table, groups=groups)


def with_ages(play, ages):
    trials = play(len(ages), trials=30)
    return trials, pd.DataFrame({"participant": trials["participant"].unique(), "age": ages})


AGES = [21, 25, 28, 30, 33, 34, 38, 41, 45, 47, 52, 55]


@pytest.mark.parametrize("codes", [[-999], [999, 998], [-1], [99], [9999.0], [500, 500]])
def test_a_code_that_is_not_listed(load, play, codes):
    tables = with_ages(play, AGES + codes)
    with pytest.raises(FlexfitError, match=r"row 14, column 'age'.*missing_values: {age: \["):
        load(*tables).numbers("age")
    assert load(*tables, missing_values={"Age": codes}).numbers("age").max() == 55
    assert load(*tables, missing_values=codes).numbers("age").count() == 12
    assert load(*tables, accept="missing_code").numbers("age").count() == 12 + len(codes)


def test_a_general_code_must_not_erase_real_values(load, refusal, play):
    trials, people = with_ages(play, [*AGES, 99])
    people["iq"] = range(93, 106)
    with pytest.raises(FlexfitError, match="row 8, column 'iq' holds '99'"):
        load(trials, people, missing_values=99).numbers("iq")
    cohort = load(trials, people, missing_values={"age": 99})
    assert (cohort.numbers("iq").count(), cohort.numbers("age").count()) == (13, 12)
    assert "Did you mean 'age'" in refusal(trials, people, missing_values={"agee": 99})


@pytest.mark.parametrize("labels", [["pat.", "pat"], ["pat", "pat."]])
def test_a_typo_is_refused_in_any_row_order(refusal, labels):
    people = pd.DataFrame({"participant": ["01", "02"], "dx": labels})
    groups = {"by": "dx", "contrast": {"dx": ["pat", "ctl"]}}
    assert "Spell them alike" in refusal(TRIALS, people, groups)
