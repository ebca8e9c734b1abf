"""Connects the validation targets to a study's data, fits and settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from flexfit.config.study import MAIN
from flexfit.files import digest, fetch
from flexfit.pipeline.work import Work
from flexfit.study.inference import Inference
from flexfit.tables import Tables
from flexfit.validation import calibration, power, priors, recovery
from flexfit.validation.replicates import Template, run_replicates, stack


def batch_tables(work: Work, name: str) -> Tables:
    job, (key, first, last) = work.jobs["batches"][name], name.split("-")
    seed = [work.study.config.seed, int(digest(job["target"], job["labels"]), 16)]
    folder = work.folder / "replicates" / key
    tables = run_replicates(_replicate(work, job), range(int(first), int(last)), seed, folder)
    return {table: rows.assign(**job["labels"]) for table, rows in tables.items()}


def _replicate(work: Work, job: dict[str, Any]) -> Callable[[np.random.Generator], Tables]:
    study, labels = work.study, job["labels"]
    config, models = study.config, study.models
    if job["target"] == "power":
        assert config.power and config.task
        model = models[config.power.model]
        populations = power.planned_populations(model, config.power, labels["effect"])
        sizes, task = (
            (labels["n_other"], labels["n_reference"]),
            power.stretched(config.task, labels["trials"]),
        )
        return partial(power.replicate, model, populations, sizes, task, config.sampling)

    name = labels["model"]
    template = Template(study.main.trials(labels["group"]), config.task)
    if job["target"] == "recovery":
        source = work.fit(job["sources"][0], [MAIN, labels["group"], name], people=False)
        return partial(recovery.replicate, source, template, list(models.values()), config.sampling)
    generating = models[config.calibration.generate_from.get(name, name)]
    template = template.resized(labels["participants"])
    return partial(calibration.replicate, models[name], generating, template, config.sampling)


def validation_tables(work: Work, target: str) -> Tables:
    if target == "prior_checks":
        return _prior_checks(work)
    batches = work.jobs["validations"][target]["batches"]
    found = stack([fetch(work.folder / "batches" / f"{name}.pickle") for name in batches])
    if target == "recovery":
        return recovery.summarise_recovery(found)
    if target == "calibrate":
        return calibration.summarise_calibration(found)
    settings = work.study.config.power
    assert settings
    return power.summarise_power(found, work.study.models[settings.model], settings)


def _prior_checks(work: Work) -> Tables:
    analysis, config = work.study.main, work.study.config
    fits = {
        cell: work.fit(key, [MAIN, *cell], people=False)
        for cell, key in work.jobs["main_fits"].items()
    }
    inference = Inference(analysis, fits, {})
    template, rng = (
        Template(analysis.cohort.trials, config.task),
        np.random.default_rng(config.seed),
    )
    predictive = [
        priors.prior_predictive(model, template, rng) for model in analysis.models.values()
    ]
    sensitivity = [
        priors.prior_sensitivity(inference.populations(model), inference.comparisons)
        for model in analysis.models
    ]
    return analysis.tidy(
        {"prior_predictive": pd.concat(predictive), "prior_sensitivity": pd.concat(sensitivity)}
    )
