"""Compiles Stan programs for this CPU, into a cache that parallel jobs and cohorts share.

Nothing is written to the CmdStan installation: `make` only tells us its compiler flags.
"""

import contextlib
import functools
import logging
import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock, Timeout

from flexfit.errors import FlexfitError
from flexfit.files import digest, written_whole
from flexfit.locations import cache
from flexfit.models.cards import Model
from flexfit.models.programs import Program, cmdstan_home, sources, translate

log = logging.getLogger(__name__)

NATIVE = ["-march=native", "-mtune=native"]
FLAGS = {
    # Only play checks sizes and indices. Every fit starts with it, so mistakes are still caught.
    "fit": ["-O3", "-DSTAN_NO_RANGE_CHECKS", "-fno-math-errno", "-fno-semantic-interposition"],
    "play": ["-O2"],
    # CmdStan's own main.o aligns vectors for older CPUs, so a native program needs a native one.
    "main": ["-O1"],
}


def executable(model: Model, program: Program) -> Path:
    """The compiled program, built first if this kind of CPU has none yet."""
    target = _toolchain_folder() / f"{program}-{digest(sources(model, program), FLAGS[program])}"
    if not target.exists():
        with FileLock(f"{target}.lock"):
            if not target.exists():
                log.info("Compiling the %s program of %s (once)", program, model.name)
                _build(translate(model, program)[0], FLAGS[program], target)
    return target


def _build(code: str, flags: list[str], target: Path) -> None:
    # Whichever job comes first builds main.o, while the others get on with their programs.
    with contextlib.suppress(Timeout):
        _main_object(wait=0)
    with tempfile.TemporaryDirectory() as scratch, written_whole(target) as partial:
        source, compiled = Path(scratch, "program.cpp"), Path(scratch, "program.o")
        source.write_text(code)
        _compile(source, flags, compiled)
        libraries = _make("LDLIBS", "SUNDIALS_TARGETS", "TBB_TARGETS")
        _run([*_make("LINK.cpp"), compiled, _main_object(wait=-1), *libraries, "-o", partial])


def _main_object(wait: float) -> Path:
    target = _toolchain_folder() / "main.o"
    with FileLock(f"{target}.lock", timeout=wait):
        if not target.exists():
            with written_whole(target) as partial:
                _compile(Path("src/cmdstan/main.cpp"), FLAGS["main"], partial)
    return target


def _compile(source: Path, flags: list[str], target: Path) -> None:
    always = [*NATIVE, "-fno-stack-protector", "-w"]
    _run([*_make("COMPILE.cpp"), *always, *flags, source, "-o", target])


@functools.cache
def _toolchain_folder() -> Path:
    # The compiler's predefined macros name its version and every instruction set it will use.
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    macros = _run([*compiler, *NATIVE, "-dM", "-E", "-x", "c++", os.devnull])
    key = digest(sorted(macros.splitlines()), cmdstan_home(), FLAGS["main"])
    folder = cache() / f"programs-{key}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _make(*variables: str) -> list[str]:
    lines = _run(["make", "-s", *(f"print-{name}" for name in variables)]).splitlines()
    return [word for line in lines for word in shlex.split(line.partition("=")[2])]


def _run(command: Sequence[str | Path]) -> str:
    try:
        done = subprocess.run(command, cwd=cmdstan_home(), capture_output=True, text=True)
    except FileNotFoundError:
        raise FlexfitError(
            f"{command[0]} was not found. Install a compiler with `micromamba install -c "
            "conda-forge cxx-compiler make` and activate that environment."
        ) from None
    if done.returncode:
        raise FlexfitError(
            f"{command[0]} failed (it needs about 3 GB of memory and a little disk space):\n"
            f"{done.stderr[-2000:]}"
        )
    return done.stdout
