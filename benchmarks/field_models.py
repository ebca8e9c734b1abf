"""Calibrates the learners and parts that benchmarks/validation/small leaves out.

Run as `python benchmarks/field_models.py [MODEL ...]`. The simulated groups are of that study's
size, with made-up rewards on offer and sides, which a config's task cannot describe.
"""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from flexfit.analyses.calibration.tables import Ranked, replicate, summarise_calibration
from flexfit.analyses.replicates import Template, timed
from flexfit.config.models import Sampling
from flexfit.config.task import TaskDesign
from flexfit.models.cards import load_model

MODELS = ["wcu", "cu_rp", "pearce_hall", "hmm", "vkf", "magnitude", "hgf_bandit"]
MODELS += ["rw+forgetting+lapse", "rw+kernel+side_stickiness"]
TASK = TaskDesign(trials=20, reversals_after=[7, 14])
PEOPLE = 10
SAMPLING = Sampling(draws=500)


def template() -> Template:
    trials, rng = Template.planned(TASK, PEOPLE).task.schedule().trials, np.random.default_rng(0)
    offers = rng.random((len(trials.choice), 2))
    sides = rng.random(offers.shape).argsort(axis=1)
    return Template(replace(trials, inputs={"magnitude": offers, "side": sides}), TASK)


def calibrate(name: str, replicates: int, seed: int) -> str:
    model = load_model(name)
    experiment = partial(replicate, model, model, template(), SAMPLING)
    ranked = Ranked.stack(timed(experiment, [seed], number) for number in range(replicates))
    found = summarise_calibration(ranked.map(lambda table: table.assign(model=name)))
    tests, fits = found.calibration_tests, found.calibration_fits.iloc[0]
    worst = tests.loc[tests["p"].idxmin()]
    return (
        f"{name}: {len(tests)} quantities, least p {worst['p']:.2g} ({worst['quantity']}), "
        f"corrected {worst['p_bonferroni']:.2g}; {fits['unconverged']} of {replicates} short of "
        f"the standard; {fits['cpu_seconds']:.0f} CPU s"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--replicates", type=int, default=40)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    for name in given.models:
        print(calibrate(name, given.replicates, given.seed), flush=True)
