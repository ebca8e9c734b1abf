"""A fit's predictions, and its trial-by-trial regressors."""

from pathlib import Path

from flexfit.analyses.assessment import assess
from flexfit.config.study import MAIN
from flexfit.files import keep
from flexfit.pipeline.work import Work


def predict_choices(work: Work, fit: str, version: str, assessment: Path, regressors: Path) -> None:
    config, (group, model) = work.study.config, work.jobs["predictions"][f"{fit}-{version}"]
    fitted = work.fit(fit, [MAIN, group, model])
    frame = work.study.main.frame(group)
    found, states = assess(fitted, (group, model), frame, config.task, config.seed)
    keep(states, regressors)
    keep(found, assessment)
