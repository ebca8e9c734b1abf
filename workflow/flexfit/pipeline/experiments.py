"""Connects the validation targets to a study's data, fits and settings."""

from functools import partial
from typing import Any

from flexfit.analyses.calibration import tables as calibration
from flexfit.analyses.power import tables as power
from flexfit.analyses.recovery import tables as recovery
from flexfit.analyses.replicates import Experiment, Replicate, Template, timed
from flexfit.config.study import MAIN
from flexfit.files import digest, fetch, keep
from flexfit.pipeline.work import Work


def batch_tables(work: Work, name: str) -> Replicate:
    """Each replicate is kept as it finishes, and never run twice."""
    job, (key, first, last) = work.jobs["batches"][name], name.split("-")
    seed = [work.study.config.seed, int(digest(job["target"], job["labels"]), 16)]
    experiment, found = _replicate(work, job), []
    for number in range(int(first), int(last)):
        if not (path := work.folder / "replicates" / key / f"{number}.pickle").exists():
            keep(timed(experiment, seed, number), path)
        found.append(fetch(path))
    return type(found[0]).stack(found).map(lambda rows: rows.assign(**job["labels"]))


def _replicate(work: Work, job: dict[str, Any]) -> Experiment:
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
    template = Template(study.main.trials(labels["group"]), config.task, study.main.covariates)
    if job["target"] == "recovery":
        source = work.fit(job["sources"][0], [MAIN, labels["group"], name], people=False)
        return partial(recovery.replicate, source, template, list(models.values()), config.sampling)
    generating = models[config.calibration.generate_from.get(name, name)]
    template = template.resized(labels["participants"])
    return partial(calibration.replicate, models[name], generating, template, config.sampling)
