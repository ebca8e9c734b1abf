"""Small simulated studies, each with one kind of fault or one awkward layout."""

import pytest

from flexfit.analyses.design import comparisons
from flexfit.analyses.loading import load_study
from flexfit.config.section import read_yaml
from flexfit.config.study import Config
from flexfit.errors import FlexfitError

pytestmark = pytest.mark.public_data

STOPS = {
    "missing_code_undeclared": "column 'age' holds '-999'.*missing_values",
    "missing_code_is_real": "column 'iq' holds '99'.*by column",
    "two_rows_per_trial": "keep_rows: {screen: pick}",
    "key_and_correct_key": "correct option changes on 49% of trials",
    "side_as_choice": "ignores feedback",
    "gain_and_loss_frames": "'avoid' has no win",
    "absent_rows": "no trial numbers",
    "rows_sorted_as_text": "order of column 'trial_id'",
    "unmapped_condition": "'condition' changes within",
    "timeouts_at_deadline": "128 trials have a time of 2000",
    "excel_errors": "row 12, column 'choice' holds '#REF!'",
    "label_typo_first": "Spell them alike",
    "site_as_number": "categorical: true",
    "reason_with_comma": "quote that reason",
}
FRAMES = {"outcomes": {"win": 1, "loss": 0, "by_condition": {"avoid": {"win": 0, "loss": -1}}}}
MEANS = {
    "two_rows_per_trial": (
        {"keep_rows": {"screen": "pick"}},
        {"trials": 240, "win_stay": 0.9485, "lose_shift": 0.6324},
    ),
    "float_ids": ({}, {"people": 4, "accuracy": 0.7250, "win_stay": 0.9505}),
    "run_1_and_01": ({}, {"accuracy": 0.7708, "win_stay": 0.9549}),
    "new_pictures_each_block": (
        {"options": "per_run"},
        {"accuracy": 0.7812, "win_stay": 0.9512, "lose_shift": 0.6826},
    ),
    "outcome_in_next_row": ({}, {"trials": 120, "win_stay": 0.9455, "lose_shift": 0.6916}),
    "matlab_vectors": ({}, {"people": 3, "accuracy": 0.6917, "win_stay": 0.9455}),
    "constant_responders": ({}, {"people": 17}),
    "timeouts_at_deadline": ({"missed_when": {"rt": 2000}}, {"missed": 128}),
}


@pytest.fixture
def case(public_folder, monkeypatch):
    def case(name, data=None, **changes):
        folder = public_folder.parent / "cases" / name
        monkeypatch.chdir(folder)
        settings = read_yaml(folder / "config.yaml") | changes
        if data:
            settings["data"] |= data
        return load_study(Config.parse(settings, name))

    return case


@pytest.mark.parametrize("name", STOPS)
def test_stops(case, name):
    with pytest.raises(FlexfitError, match=STOPS[name]):
        case(name)


@pytest.mark.parametrize("name", MEANS)
def test_behaviour(case, name):
    keys, expected = MEANS[name]
    table = case(name, keys).main.checked().behaviour
    found = table.mean(numeric_only=True).to_dict() | {
        "people": table["participant"].nunique(),
        "trials": table["n_trials"].sum(),
        "missed": table["n_missed"].sum(),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, abs=5.1e-5)


def test_gain_and_loss_frames(case):
    """The expected shares pool each person's two conditions."""
    trials = case("gain_and_loss_frames", FRAMES).main.cohort.trials
    last = trials.groupby("series")[["choice", "outcome"]].shift()
    stayed = trials["choice"] == last["choice"]
    stay = stayed.groupby([trials["participant"], last["outcome"]]).mean().unstack().mean()
    assert (stay[1], 1 - stay[-1]) == pytest.approx((0.9703, 0.6418), abs=5e-5)


@pytest.mark.parametrize(
    ("name", "categories", "errors"),
    [("wcst_rule_order_by_person", 4.83, 38.2), ("wcst_cards_in_words", 5.00, 36.0)],
)
def test_card_sorting(case, name, categories, errors):
    people = case(name).sorting.indices
    assert (round(people["CC"].mean(), 2), round(people["TE"].mean(), 1)) == (categories, errors)


def test_covariates_once_the_config_says_what_they_hold(case):
    study = case("missing_code_undeclared", {"missing_values": {"age": -999}})
    blanks = study.analyses["blanks"].covariates["age_blank"]
    assert study.main.covariates["age"].tolist() == blanks.tolist()
    cohort = case("missing_code_is_real", {"missing_values": {"age": 99}}).main.cohort
    assert (cohort.numbers("iq").count(), cohort.numbers("age").count()) == (20, 19)
    sites = case("site_as_number", covariates={"column": "site", "categorical": True}).main
    assert list(sites.covariates) == ["site (2 vs 1)", "site (3 vs 1)"]


def test_a_condition_called_average(case):
    main = case("condition_named_average").main
    found = comparisons(main.cohort.groups, main.groups.contrast, main.cohort.conditions)
    weights = {c.condition: c.conditions for c in found if c.kind == "groups"}
    assert weights["average"] == {"average": 1}
    assert list(weights["average (all conditions)"].values()) == [0.5, 0.5]


def test_a_diagnosis_in_an_id(case):
    cohort = case("diagnosis_in_id").main.cohort
    assert cohort.notes and "s01" not in "".join(cohort.notes)
    assert cohort.named_notes["participant"].tolist() == ["schizophrenia_s01"]
