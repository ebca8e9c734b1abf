"""The models' internal states on each trial, for imaging analyses."""

from flexfit.analyses.section import Section


class RegressorFiles(Section):
    asked_by = ("data", "regressors")
    uses = ("regressors",)
