"""Scores a fit by how well it predicts participants whom it has not seen."""

from functools import partial
from pathlib import Path

from flexfit.files import keep
from flexfit.inference.leave_one_out import score_fit
from flexfit.pipeline.script import log, run_script
from flexfit.pipeline.work import Work


def score_model(work: Work, fit: str, scores: Path) -> None:
    config, tell = work.study.config, partial(log.info, "%s: %s", work.jobs["fits"][fit]["label"])
    fitted = work.fit(fit)
    found = score_fit(fitted, config.sampling, config.seed, tell)
    keep(found.assign(converged=fitted.converged), scores)


if __name__ == "__main__":
    run_script(score_model, globals())
