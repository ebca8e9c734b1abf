"""The cohorts and posteriors that the contestants share."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

import flexfit
from flexfit.analyses.loading import load_study
from flexfit.config.section import read_yaml
from flexfit.config.study import Config
from flexfit.data.trials import Trials
from flexfit.inference.hierarchy import Hierarchy
from flexfit.models.cards import Model, load_model

ROOT = Path(__file__).parents[2]
# The ASD groups of Table 2 in Crawley et al. (2020); the HGF's values are invented.
POPULATIONS = {
    "cu": {"eta": (0.258, 0.126), "beta": (0.979, 0.783), "alpha": (-0.014, 0.319)},
    "rp": {
        "eta_rew": (0.368, 0.169),
        "eta_pun": (0.336, 0.098),
        "beta": (1.494, 0.897),
        "alpha": (-0.032, 0.255),
    },
    "ewa": {
        "phi": (0.521, 0.185),
        "rho": (0.379, 0.268),
        "beta": (1.231, 0.742),
        "alpha": (-0.052, 0.308),
    },
    "hgf": {"omega": (-2.5, 0.7), "beta": (4, 2), "alpha": (0, 0.1)},
}
PUBLIC_GROUPS = {"ds000222": "young", "dezfouli2019": "Healthy", "verharen2020": None}
# Shipped examples, each with the group and the model that is timed.
EXAMPLES = {"zorowitz2023": ("attentive", "rp"), "gagne2020": ("all", "magnitude")}


def with_hbayesdm_priors(name: str) -> Model:
    """No bias, beta up to 10, and half-normal(0, 0.2) on each sigma."""
    parameters: dict = {p: {"sigma_scale": 0.2} for p in load_model(name).free}
    parameters["beta"]["range"] = [0, 10]
    return load_model({"name": name, "parameters": parameters | {"alpha": {"fixed": 0}}})


def public_config(name: str, folder: str = "tests/public") -> dict:
    config = read_yaml(ROOT / folder / f"{name}.yaml")
    for key in config["data"].keys() & {"trials", "participants"}:
        config["data"][key] = config["data"][key].replace(
            "data", os.environ["FLEXFIT_PUBLIC_DATA"], 1
        )
    return config


def public_trials(name: str) -> pd.DataFrame:
    return flexfit.load_trials(public_config(name))


def trials_of(cohort: str, model: str, seed: int) -> pd.DataFrame:
    """A public data set's group, or `PEOPLExTRIALS` simulated from the model itself."""
    if cohort in PUBLIC_GROUPS:
        trials = public_trials(cohort)
        return trials[trials["group"] == (PUBLIC_GROUPS[cohort] or trials["group"].min())]
    people, length = map(int, cohort.split("x"))
    task = {
        "trials": length,
        "reversals_after": list(range(40, length, 40)),
        "first_correct": "first_choice",
    }
    spreads = {name: {"mean": m, "sd": sd} for name, (m, sd) in POPULATIONS[model].items()}
    # Not the seeds that the sampler was developed on.
    return flexfit.simulate(model, spreads, people, task, 100 + seed)


def hierarchy_of(cohort: str, model: str, priors: str, seed: int) -> Hierarchy:
    if cohort in EXAMPLES:
        config = Config.parse(public_config(cohort, "config/examples"), cohort)
        return load_study(config).main.hierarchy(*EXAMPLES[cohort])
    card = with_hbayesdm_priors(model) if priors == "hBayesDM" else load_model(model)
    source = {"rw": "cu", "hgf_theta": "hgf"}.get(model, model)
    trials = Trials.from_frame(trials_of(cohort, source, seed))
    return Hierarchy(card, trials, np.zeros((len(trials.participants), 0)))
