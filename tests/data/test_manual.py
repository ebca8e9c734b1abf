import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

from flexfit.config.data import Data
from flexfit.config.task import TaskDesign
from flexfit.models.cards import load_model

PAGE = (Path(__file__).parents[2] / "docs" / "your-data.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, flags=re.DOTALL)


def test_the_configs_are_valid():
    *configs, like_hbayesdm = map(yaml.safe_load, examples("yaml"))
    assert list(load_model(*like_hbayesdm["models"]).free) == ["eta", "beta"]
    parsed = [Data(**{"trials": "x"} | config["data"]) for config in configs if "data" in config]
    assert parsed[1].columns.side_of_a == "square_position"
    assert TaskDesign(**next(c["task"] for c in configs if "task" in c)).criterion


@pytest.mark.parametrize("number", [0, 1, 2], ids=["wide", "sheets", "log"])
def test_the_conversions_load(load, write, number):
    write("wide.csv", "participant,choice_1,outcome_1,choice_2,outcome_2 / 007,1,0,2,1")
    write("logs/007.log", "START / 1.5 RESPONSE 1 FEEDBACK 0 / 4 RESPONSE 2 FEEDBACK 1")
    pd.DataFrame({"choice": [1, 2], "outcome": [0, 1]}).to_excel("people.xlsx", sheet_name="007")
    exec(examples("python")[number], {})
    trials = load(trials="trials.csv").trials[["participant", "trial", "choice", "outcome"]]
    assert trials.to_numpy().tolist() == [["007", 1, 1, -1], ["007", 2, 0, 1]]
