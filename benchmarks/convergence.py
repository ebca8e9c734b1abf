"""python -m benchmarks.convergence: how many fits meet the standard with a reliable score.

It fits seven models to each group of the public data sets, or to simulated cohorts that are hard:
small, with conditions, and with people who guess or stick to one option.
"""

import argparse
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.sampling.cohorts import POPULATIONS, public_trials
from benchmarks.sampling.cores import each_on_a_core
from flexfit.config.models import Sampling
from flexfit.config.simulation import Simulation
from flexfit.data.trials import Trials
from flexfit.inference.cohorts import simulate_cohort
from flexfit.inference.hierarchy import Hierarchy
from flexfit.inference.leave_one_out import score_fit
from flexfit.inference.sampler import cpu_seconds, fit_hierarchy
from flexfit.models.cards import load_model

MODELS = ("rw", "cu", "rp", "ewa", "hgf", "hgf_theta", "rp+stickiness")
SETS = ("psychopy_sides", "jspsych", "hbayesdm_prl", "reiter2017", "ds000222")
HARD_SETS = ("verharen2020", "bagley_feedback", "dezfouli2019")


def hard_cohort(seed: int) -> Trials:
    rng = np.random.default_rng([seed, 2027])
    conditions = list("abc"[: rng.integers(1, 4)])
    length, model = int(rng.integers(60, 1000 // len(conditions))), rng.choice(list(POPULATIONS))
    spreads = {name: {"mean": mean, "sd": sd} for name, (mean, sd) in POPULATIONS[model].items()}
    design = {
        "task": {"trials": length, "reversals_after": list(range(30, length, 30))},
        "groups": [{"model": str(model), "parameters": spreads, "size": int(rng.integers(8, 16))}],
        "conditions": conditions if conditions[1:] else [],
        "seed": seed,
    }
    trials = Trials.from_frame(simulate_cohort(Simulation.parse(design, "design"))["trials"])
    person, count = np.repeat(trials.participant, trials.length), len(trials.choice)
    habit = np.where(rng.random(count) < 0.95, 1, 2)
    choice = np.select(
        [person == 0, person == 1], [rng.integers(1, 3, count), habit], trials.choice
    )
    outcome = np.where(choice == trials.choice, trials.outcome, -trials.outcome)
    return replace(trials, choice=choice.astype(np.int8), outcome=outcome)


def judge(case: tuple[str, Trials, str]) -> dict:
    cohort, trials, model = case
    hierarchy = Hierarchy(load_model(model), trials, np.zeros((len(trials.participants), 0)))
    fit = fit_hierarchy(hierarchy, Sampling(), 1)
    started, attrs = cpu_seconds(), fit.tree.attrs
    scores = score_fit(fit, Sampling(), 1, print)
    reliable = scores["reliable"].all()
    row = {"cohort": cohort, "model": model, "converged": fit.converged, "reliable": reliable}
    row |= {
        "fit_seconds": round(attrs["cpu_seconds"]),
        "score_seconds": round(cpu_seconds() - started),
    }
    print(*row.values(), attrs["misses"], attrs["cause"], flush=True)
    if fit.converged and not reliable:
        print(*scores["cause"][~scores["reliable"]], flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="*", default=SETS + HARD_SETS)
    parser.add_argument("--simulated", type=int, default=0, help="how many hard cohorts to add")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    cohorts = {
        f"{name} {group}": Trials.from_frame(rows)
        for name in arguments.sets
        for group, rows in public_trials(name).groupby("group")
    }
    cohorts |= {f"simulated {seed}": hard_cohort(seed) for seed in range(arguments.simulated)}
    cases = [(*cohort, model) for cohort, model in product(cohorts.items(), arguments.models)]
    cases += [(*each, "rw+guessing") for each in cohorts.items() if "bagley" in each[0]]
    table = pd.DataFrame(each_on_a_core(judge, cases, arguments.workers))
    print(
        f"Of {len(table)} fits:",
        table.drop(columns=["cohort", "model"]).sum().to_string(),
        sep="\n",
    )


if __name__ == "__main__":
    main()
