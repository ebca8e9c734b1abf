from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from flexfit.config.data import Data, Groups
from flexfit.config.task import TaskDesign
from flexfit.data.load import load_cohort
from flexfit.errors import FlexfitError


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in an empty working directory. In a string, ` / ` ends a row."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        if isinstance(content, str):
            content = content.replace(" / ", "\n").encode()
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def load(write):
    """Loads a trial table and, if given, a participants table, under these `data` keys."""

    def load(table=None, people=None, groups=None, task=None, **data):
        if table is not None:
            data["trials"] = write("trials.csv", table)
        if people is not None:
            data["participants"] = write("people.csv", people)
        return load_cohort(Data(**data), Groups(**groups or {}), task and TaskDesign(**task))

    return load


@pytest.fixture
def refusal(load):
    """The message with which loading fails."""

    def refusal(*args, **kwargs):
        with pytest.raises(FlexfitError) as caught:
            load(*args, **kwargs)
        return str(caught.value)

    return refusal


@pytest.fixture(scope="session")
def play():
    """Trials of learners on an 80:20 task with one reversal and the same feedback for all."""

    def play(people=20, trials=80, beta=2.0, eta=0.4, seed=0, win=0.8):
        rng = np.random.default_rng(seed)
        value, rows = np.zeros(people), []
        for trial in range(trials):
            correct = int(trial < trials // 2)
            paying = correct if rng.random() < win else 1 - correct
            choice = (rng.logistic(size=people) < 2 * beta * value).astype(int)
            value += eta * (2 * paying - 1 - value)
            rows += [
                (f"p{person:03}", trial + 1, 2 - chose, int(chose == paying), 2 - correct)
                for person, chose in enumerate(choice)
            ]
        columns = ["participant", "trial", "choice", "outcome", "correct_option"]
        return pd.DataFrame(sorted(rows), columns=columns)

    return play
