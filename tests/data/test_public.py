import os
from pathlib import Path

import pandas as pd
import pytest

from flexfit.config.section import read_yaml
from flexfit.config.task import Criterion
from flexfit.data.trials import Trials
from flexfit.tasks.bandits.measures import behaviour_tables, measure

pytestmark = pytest.mark.public_data


@pytest.fixture
def config(write):
    Path("data").symlink_to(os.environ["FLEXFIT_PUBLIC_DATA"])

    def config(name):
        sections = read_yaml(Path(__file__).parents[1] / "public" / f"{name}.yaml")
        return sections["data"] | {"groups": sections.get("groups")}

    return config


@pytest.mark.parametrize(
    ("name", "people", "series", "trials", "misses"),
    [
        ("ds000222", 79, 79, 10_112, 295),
        ("reiter2017", 22, 22, 3_520, 23),
        ("psychopy_sides", 7, 7, 420, 20),
        ("jspsych", 12, 12, 1_620, 0),
        ("hbayesdm_prl", 20, 20, 2_000, 0),
        ("hbayesdm_prl_blocks", 3, 9, 1_800, 0),
        ("dezfouli2019", 101, 1_212, 132_251, 0),
        ("verharen2020", 21, 84, 19_651, 0),
        ("bagley_feedback", 40, 120, 13_038, 0),
    ],
)
def test_counts(load, config, name, people, series, trials, misses):
    cohort = load(**config(name))
    assert (len(cohort.participants), len(cohort.trials)) == (people, trials)
    assert cohort.trials["series"].nunique() == series
    assert cohort.trials["choice"].isna().sum() == misses
    assert cohort.exclusions.empty


@pytest.mark.parametrize(
    ("name", "expected"),
    [("ds000222", {"old": 0.7040, "young": 0.7791}), ("reiter2017", {"all": 0.7835})],
)
def test_accuracy(load, config, name, expected):
    trials = load(**config(name)).trials.dropna(subset="choice")
    right = trials["choice"] == trials["correct_option"]
    means = right.groupby([trials["group"], trials["participant"]]).mean().groupby("group").mean()
    assert means.to_dict() == pytest.approx(expected, abs=5e-5)


def test_behaviour_with_three_options(load, config):
    cohort = load(**config("zorowitz2023"))
    table = behaviour_tables(Trials.from_frame(cohort.trials), cohort.participants["group"])
    means = table.behaviour.groupby("group")[["accuracy", "win_stay", "lose_shift"]].mean()
    assert (len(cohort.participants), cohort.n_excluded) == (386, 20)
    assert list(means.loc["attentive"]) == pytest.approx([0.5869, 0.8975, 0.6091], abs=5e-5)
    assert list(means.loc["inattentive"]) == pytest.approx([0.5322, 0.7763, 0.7515], abs=5e-5)


def test_reward_sizes_in_blocks_that_carry_over(load, refusal, config):
    keys = config("gagne2020")
    cohort = load(**keys)
    trials, raw = Trials.from_frame(cohort.trials), pd.read_csv(cohort.trials["file"].iloc[0])
    assert trials.length.tolist() == [180] * 80 and cohort.numbers("g").notna().all()
    made = raw.dropna(subset="choice")
    assert ((trials.outcome[made.index] > 0) == (made["choice"] == made["green_outcome"])).all()
    assert (trials.inputs["magnitude"][made.index, 1] == made["blue_mag"]).all()
    assert [trials.conditions[block] for block in trials.block[:180]] == list(raw["block"])
    keys["columns"] = {"outcome": "green_outcome", "condition": "block"}
    assert "outcome_is_option" in refusal(**keys)


def test_reversals_completed_by_rats(load, config):
    frame = load(**config("verharen2020")).trials
    counts = []
    for _, run in frame.groupby("series"):
        marks = "".join(str(int(x)) for x in run["choice"] == run["correct_option"])
        counts.append(marks.count("1" * 8))
    criterion = Criterion(correct_in_a_row=8, block_trials=(1, 1))
    found = measure(Trials.from_frame(frame), criterion=criterion)["reversals"]
    assert list(found) == [(a + b) / 2 for a, b in zip(counts[::2], counts[1::2], strict=True)]


def test_stray_rows_are_refused(refusal, config):
    message = refusal(**config("jspsych_bad"))
    assert "task_2.csv, row 2, column 'image_i_chosen' holds '5'" in message
    assert "row 4" in message


@pytest.mark.parametrize(
    "name", ["ds000222", "reiter2017", "psychopy_sides", "hbayesdm_prl_blocks"]
)
def test_swapped_outcomes_are_caught(refusal, config, name):
    keys = config(name)
    keys["outcomes"] = {"win": keys["outcomes"]["loss"], "loss": keys["outcomes"]["win"]}
    assert "swapped_outcomes" in refusal(**keys)


def test_a_side_taken_for_the_choice_is_caught(refusal, config):
    keys = config("ds000222")
    keys["columns"]["choice"] = "chose_old"
    assert "choice_is_side" in refusal(**keys, codings={"chose_old": [0, 1]})
