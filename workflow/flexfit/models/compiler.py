"""Compiles Stan programs for this CPU, into a cache that parallel jobs and cohorts share.

Nothing is written to the CmdStan installation: `make` only tells us its compiler flags.
"""

import contextlib
import functools
import logging
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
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
    "fit": ["-DSTAN_NO_RANGE_CHECKS", "-fno-math-errno", "-fno-semantic-interposition"],
    "play": [],
    # CmdStan's own main.o aligns vectors for older CPUs, so a native program needs a native one.
    "main": ["-O1"],
}


def executable(model: Model, program: Program) -> Path:
    """The compiled program, built first if this kind of CPU has none yet."""

    def build(target: Path) -> None:
        # As a warning, so that a notebook shows why it waits.
        log.warning("Compiling the %s program of %s (once)", program, model.name)
        # Whichever job comes first builds main.o, while the others get on with their programs.
        with contextlib.suppress(Timeout):
            _main_object(wait=0)
        with tempfile.TemporaryDirectory() as scratch:
            source, compiled = Path(scratch, "program.cpp"), Path(scratch, "program.o")
            source.write_text(translate(model, program)[0])
            _compile([*_program_flags(program), source], compiled)
            libraries = _make("LDLIBS", "SUNDIALS_TARGETS", "TBB_TARGETS")
            _run([*_make("LINK.cpp"), compiled, _main_object(), *libraries, "-o", target])

    return _cached(f"{program}-{digest(sources(model, program), FLAGS[program])}", build)


def _cached(name: str, build: Callable[[Path], None], wait: float = -1) -> Path:
    target = _toolchain_folder() / name
    if not target.exists():
        with FileLock(f"{target}.lock", timeout=wait):
            if not target.exists():
                with written_whole(target) as partial:
                    build(partial)
    return target


def _main_object(wait: float = -1) -> Path:
    build = functools.partial(_compile, [*FLAGS["main"], "src/cmdstan/main.cpp"])
    return _cached("main.o", build, wait)


def _program_flags(program: Program) -> list[str | Path]:
    if not _clang():
        return ["-O3" if program == "fit" else "-O2", *FLAGS[program]]
    # Clang's programs gain nothing above -O1. Unlike GCC, it gains from reading Stan's headers
    # once for all models.
    flags = ["-O1", *FLAGS[program]]
    header = ["-fpch-instantiate-templates", "-xc++-header", "stan/src/stan/model/model_header.hpp"]
    build = functools.partial(_compile, [*flags, *header, "-Xclang", "-fno-pch-timestamp"])
    return [*flags, "-include-pch", _cached(f"headers-{digest(flags)}.pch", build)]


def _compile(arguments: Sequence[str | Path], target: Path) -> None:
    command = _make("COMPILE.cpp")
    if clang := _clang():
        command[0] = clang
    _run([*command, *NATIVE, "-fno-stack-protector", "-w", *arguments, "-o", target])


def _clang() -> str | None:
    """The conda environment's own Clang. One from elsewhere might not suit its C++ library."""
    prefix = os.environ.get("CONDA_PREFIX")
    return shutil.which("clang++", path=Path(prefix, "bin")) if prefix else None


@functools.cache
def _toolchain_folder() -> Path:
    # These macros name the compiler, its library and every instruction set that it will use.
    compiler = [clang] if (clang := _clang()) else shlex.split(os.environ.get("CXX", "c++"))
    macros = _run([*compiler, *NATIVE, "-dM", "-E", "-include", "cstddef", "-xc++", os.devnull])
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
            "conda-forge cxx-compiler clangxx make` and activate that environment."
        ) from None
    if done.returncode:
        raise FlexfitError(
            f"{command[0]} failed (it needs up to 3 GB of memory and a little disk space):\n"
            f"{done.stderr[-2000:]}"
        )
    return done.stdout
