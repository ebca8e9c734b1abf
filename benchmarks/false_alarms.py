"""How often the input checks stop simulated cohorts that have nothing wrong with them.

python benchmarks/false_alarms.py [COHORTS] [FIRST_SEED]
"""

import sys
from contextlib import chdir
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from flexfit.config.study import Config
from flexfit.data.covariates import standardise
from flexfit.data.load import load_cohort
from flexfit.errors import FlexfitError


def play(rng: np.random.Generator, people: int, design: dict) -> pd.DataFrame:
    """One run of counterfactual learners, in the columns that a task program might save."""
    length = design["length"]
    beta = design["beta"] * rng.lognormal(0, 0.5, people)
    eta, bias = rng.beta(2, 3, people), rng.normal(0, 0.3, people)
    best = rng.integers(0, 2, people)
    value, streak, block, score = np.zeros((4, people))
    pictures = rng.permuted(np.tile(np.arange(length), (people, 1)), axis=1)
    rows = []
    for trial in range(length):
        due = streak >= design["criterion"] if design["criterion"] else trial in design["reversals"]
        best, block, streak = np.where(due, 1 - best, best), block + due, np.where(due, 0, streak)
        honest = rng.random(1 if design["same_feedback"] else people) < design["win"]
        paying = np.where(honest, best, 1 - best)
        choice = (rng.logistic(size=people) < 2 * beta * value + bias).astype(int)
        value += eta * (2 * paying - 1 - value)
        streak, won = (streak + 1) * (choice == best), (choice == paying).astype(int)
        score = score + won
        rows.append(
            {
                "participant": np.arange(people),
                "trial": np.full(people, trial + 1),
                "choice": 2 - choice,
                "outcome": won,
                "correct_option": 2 - best,
                "rt": rng.lognormal(6.4 + 0.15 * (choice != best), 0.4),
                "block": block,
                "phase": np.where(block > 0, "reversal", "acquisition"),
                "p_first": np.where(best, design["win"], 1 - design["win"]),
                "score": score,
                "streak": streak,
                "picture": pictures[:, trial],
                "trials_left": np.full(people, length - trial),
                "side": rng.choice(["left", "right"], people),
                "accuracy": (choice == best).astype(int),
                "jitter": rng.choice([500, 1000, 1500], people),
            }
        )
    return pd.DataFrame({name: np.concatenate([row[name] for row in rows]) for name in rows[0]})


def trials_of(rng: np.random.Generator, people: int) -> tuple[pd.DataFrame, dict]:
    length = rng.choice([40, 60, 80, 120, 200, 300])
    every = rng.choice([length // 2, 20, 30])
    design = {
        "length": length,
        "reversals": range(every, length, every),
        "criterion": rng.choice([0, 0, 0, 5, 8]),
        "win": rng.choice([0.7, 0.75, 0.8, 0.9]),
        "beta": rng.choice([0.3, 0.7, 1.5, 3, 6]),
        "same_feedback": rng.random() < 0.3,
    }
    parts = rng.choice([1, 1, 2, 3])
    table = pd.concat(play(rng, people, design).assign(part=part) for part in range(parts))
    table = table.sort_values(["participant", "part", "trial"], ignore_index=True)
    missed = (rng.random(len(table)) < rng.choice([0, 0.01, 0.05])) | (
        table["rt"] > rng.choice([1500, 3000, np.inf])
    )
    tick = rng.choice([1, 1, 17, 100])
    table["rt"] = np.ceil(table["rt"] / tick) * tick / rng.choice([1, 1000])
    table.loc[missed, ["choice", "outcome", "rt"]] = np.nan
    absent = [name for name in table.columns[4:-1] if rng.random() < 0.5]
    absent += ["trial"] if rng.random() < 0.4 else []
    return table.drop(columns=absent), {str(rng.choice(["run", "condition"])): "part"}


def people_of(rng: np.random.Generator, people: int) -> pd.DataFrame:
    table = pd.DataFrame(
        {
            "age": rng.integers(18, rng.choice([40, 65, 90]), people),
            "iq": rng.normal(100, 15, people).round(),
            "symptoms": rng.negative_binomial(2, 0.15, people),
            "change": rng.normal(4, 6, people).round(),
            "marker": rng.lognormal(1, 1, people).round(1),
            "factor": rng.normal(size=people).round(3),
            "sex": rng.permutation(np.resize(["f", "m"], people)),
        }
    )
    gaps = rng.random(table.shape) < (0.05 if people > 10 else 0)
    return table.mask(gaps).rename_axis("participant")


def alarm(seed: int) -> str | None:
    """The message with which one simulated cohort is stopped, if it is."""
    rng = np.random.default_rng(seed)
    size = rng.choice([4, 8, 12, 20, 30, 60, 120])
    (trials, columns), people = trials_of(rng, size), people_of(rng, size)
    trials.to_csv("trials.csv", index=False)
    people.to_csv("people.csv")
    data = {"trials": "trials.csv", "participants": "people.csv", "columns": columns}
    config = Config.parse({"data": data, "covariates": list(people.columns)}, "simulated")
    try:
        standardise(load_cohort(config.data), config.covariates)
    except FlexfitError as error:
        return str(error)
    return None


def main(cohorts: int = 500, first_seed: int = 0) -> None:
    stopped = 0
    with TemporaryDirectory() as folder, chdir(folder):
        for seed in range(first_seed, first_seed + cohorts):
            if message := alarm(seed):
                stopped += 1
                print(f"seed {seed}: {message}", flush=True)
    low, high = binomtest(stopped, cohorts).proportion_ci()
    print(f"{stopped} of {cohorts} stopped ({stopped / cohorts:.1%}; 95% CI {low:.1%}–{high:.1%})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
