import pytest

TRIALS = (
    "participant,day,choice,outcome / good,1,1,1 / good,2,2,1 / good,2,2,0 "
    "/ same,1,1,1 / same,2,1,1 / same,2,1,0 / slow,1,,  / slow,2,2,1 / slow,2,1,1 "
    "/ short,1,1,1 / short,1,2,1 / silent,1,, / silent,2,, / silent,2,,"
)
PEOPLE = "participant,iq / good,75 / same,61.25 / slow,999 / short,100 / silent,100"


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, {}),
        ({"trials_below": 3}, {"short": "fewer than 3 trials"}),
        ({"lacks_condition": True}, {"short": "lacks a condition", "slow": "lacks a condition"}),
        ({"one_option": True}, {"same": "chose one option throughout"}),
        ({"missed_above": 0.3}, {"slow": "missed more than 30% of trials"}),
        ({"outside": {"iq": {"min": 75}}}, {"same": "iq is not at least 75"}),
        ({"missing": "iq"}, {"slow": "iq is missing"}),
    ],
)
def test_rules(load, rules, expected):
    cohort = load(
        TRIALS, PEOPLE, columns={"condition": "day"}, missing_values=999, exclude_if=rules
    )
    log = dict(cohort.exclusions.to_numpy())
    assert log.pop("silent").startswith("no answered trial")
    assert log == expected
    kept = sorted({"good", "same", "slow", "short"} - set(expected))
    assert cohort.participants.index.tolist() == list(cohort.trials["participant"].unique()) == kept
    assert cohort.trials["series"].max() + 1 == cohort.trials["series"].nunique()
    assert "61.25" not in cohort.summary()


def test_an_excluded_file_is_never_read(load, write):
    write("t/a.csv", "choice,outcome / 1,1")
    write("t/b.csv", b"\x00\x81")
    cohort = load(trials="t/{participant}.csv", exclude={"b": "crashed"})
    assert cohort.exclusions.to_numpy().tolist() == [["b", "crashed"]]


def test_a_misspelled_exclusion_is_refused(refusal):
    assert "'good', but data.exclude has 'Good'" in refusal(TRIALS, exclude={"Good": "withdrew"})


def test_excluding_everyone_is_refused(refusal):
    assert "Every participant is excluded" in refusal(
        TRIALS, columns={"condition": "day"}, exclude_if={"trials_below": 9}
    )


@pytest.mark.parametrize("sided", [False, True])
def test_one_button_throughout_is_left_out_by_default(load, play, sided):
    table, columns = play(6).drop(columns="correct_option"), {}
    table.loc[table["participant"] == "p002", "choice"] = 1
    if sided:
        table["side"], columns = 1, {"side_of_a": "side"}
        table.loc[160:240:3, "side"] = 2
    cohort = load(table, columns=columns)
    assert cohort.exclusions["participant"].tolist() == ["p002"]
    assert cohort.notes == ["Excluded for giving one response throughout: 1 participant."]
    assert load(table, columns=columns, exclude_if={"one_option": False}).exclusions.empty


def test_exclusions_that_look_like_slips_are_refused(refusal, play):
    assert "quote that reason" in refusal(play(3), exclude={"p001": "ill", "then withdrew": None})
    assert "Did you mean 'p002'" in refusal(play(3), exclude={"2": "ill"})
