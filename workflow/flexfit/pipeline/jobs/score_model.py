"""Scores a fit by how well it predicts participants whom it has not seen."""

from functools import partial
from pathlib import Path

from flexfit.analyses.arviz_groups import arviz_groups
from flexfit.files import keep, sealed, unseal
from flexfit.inference.leave_one_out import score_fit
from flexfit.pipeline.script import log
from flexfit.pipeline.work import Work


def score_model(work: Work, fit: str, scores: Path) -> None:
    config, tell = work.study.config, partial(log.info, "%s: %s", work.jobs["fits"][fit]["label"])
    fitted = work.fit(fit)
    found = score_fit(fitted, config.sampling, config.seed, tell)
    with sealed(work.scored_fit_file(fit)) as copy:
        copy.write_bytes(unseal(work.fit_file(fit)))
        arviz_groups(fitted, config.seed).to_netcdf(copy, mode="a", engine="h5netcdf")
    keep(found.assign(converged=fitted.converged), scores)
