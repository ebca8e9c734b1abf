"""Compiles a model once, before the jobs that would all wait for it."""

from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from flexfit.models.compiler import library, sampler
from flexfit.models.kernel import generate
from flexfit.pipeline.work import Work


def compile_program(work: Work, program: str, receipt: Path) -> None:
    model = work.study.models[work.jobs["programs"][program]]
    # Another job may be building the sampler. This one can get on with its model meanwhile.
    with suppress(Timeout):
        sampler(wait=0)
    library(generate(model).source)
    sampler()
    receipt.touch()
