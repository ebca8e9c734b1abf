"""Compiles a model once, before the jobs that would all wait for it."""

from pathlib import Path

from flexfit.models.compiler import executable
from flexfit.models.own_rules import try_rule
from flexfit.pipeline.script import run_script
from flexfit.pipeline.work import Work


def compile_program(work: Work, program: str, receipt: Path) -> None:
    model = work.study.models[work.jobs["programs"][program]]
    try_rule(model)
    executable(model, "fit")
    receipt.touch()


if __name__ == "__main__":
    run_script(compile_program, globals())
