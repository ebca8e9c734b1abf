"""Fits one model to one group."""

import json
from functools import partial
from pathlib import Path

from flexfit.files import sealed
from flexfit.inference.sampler import fit_hierarchy
from flexfit.pipeline.code import versions
from flexfit.pipeline.script import log
from flexfit.pipeline.work import Work


def fit_model(work: Work, fit: str, draws: Path) -> None:
    config, job = work.study.config, work.jobs["fits"][fit]
    tell = partial(log.info, "%s: %s", job["label"])
    analysis, group, model = job["cell"]
    hierarchy = work.study.analyses[analysis].hierarchy(group, model)
    made_with = json.dumps(versions())
    found = fit_hierarchy(hierarchy, config.sampling, config.seed, work.threads, tell)
    found.tree.attrs["versions"] = made_with
    with sealed(draws) as unfinished:
        found.save(unfinished)
    attrs = found.tree.attrs
    verdict = "converged" if found.converged else f"DID NOT CONVERGE ({attrs['misses']})"
    tell(f"{verdict} in {attrs['cpu_seconds']:.0f} CPU seconds")
    if attrs["cause"]:
        tell(attrs["cause"])
