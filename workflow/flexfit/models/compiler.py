"""Compiles Stan into a cache that parallel jobs and cohorts share.

The sampler is one program for all models and processors. A model is a small library for this kind
of processor: its kernel, linked with the hierarchy. The two meet only through plain C calls, so
native code never mixes with CmdStan's `main.o`. Nothing is written to the CmdStan installation:
`make` only tells us its compiler flags.
"""

import functools
import logging
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from filelock import FileLock

from flexfit.errors import FlexfitError
from flexfit.files import digest, written_whole
from flexfit.locations import bundled, cache

log = logging.getLogger(__name__)

NATIVE = ["-march=native", "-mtune=native"]
COMMON = ["-DSTAN_NO_RANGE_CHECKS", "-fno-stack-protector", "-w"]
# What lets a compiler turn the loops over lanes into vector instructions. With Eigen's alignment
# at malloc's, it can also see that two vectors never overlap. A loop that it has unrolled, it
# does not vectorise.
VECTORS = ["-O3", "-fno-trapping-math", "-fno-math-errno", "-ffp-contract=fast"]
VECTORS += ["-fno-unroll-loops", "-fno-semantic-interposition", "-DEIGEN_MAX_ALIGN_BYTES=16"]
STAN_HEADER = "stan/src/stan/model/model_header.hpp"


def cmdstan_home() -> Path:
    home = Path(os.environ.get("CMDSTAN", ""))
    if not (home / "bin" / "stanc").is_file():
        raise FlexfitError(
            "CmdStan was not found. Install it with `micromamba install -c conda-forge "
            "cmdstan=2.39 cxx-compiler clangxx make` and activate that environment, or set "
            "CMDSTAN to the folder of a built CmdStan."
        )
    return home


def sampler(wait: float = -1) -> Path:
    """CmdStan's program. It samples the `model.so` in its working folder."""
    return program("sampler", bundled("stan/sampler.stan").read_text(), "-O1", wait)


def program(name: str, source: str, level: str, wait: float = -1) -> Path:
    """A whole Stan program, for any processor, at this level of optimisation."""

    def build(target: Path) -> None:
        log.warning("Compiling the %s (once)", name)  # so that a notebook shows why it waits
        with tempfile.TemporaryDirectory() as scratch:
            _compile(source, "", [level], compiled := Path(scratch, "program.o"))
            parts = _make("CMDSTAN_MAIN_O", "LDLIBS", "SUNDIALS_TARGETS", "TBB_TARGETS")
            _run([*_make("LINK.cpp"), compiled, *parts, "-ldl", "-o", target])

    return _cached(_folder(), f"{name}-{_digest(source)}", build, wait)


@functools.cache
def library(kernel: str) -> Path:
    """A kernel's `likelihood` with the `hierarchy`, built first if this kind of CPU lacks it."""

    def build(target: Path) -> None:
        log.warning("Compiling a model's equations (once)")
        with tempfile.TemporaryDirectory() as scratch:
            _native(kernel, "likelihood", compiled := Path(scratch, "kernel.o"))
            build_shared = functools.partial(_native, hierarchy, "hierarchy")
            shared = _cached(folder, f"hierarchy-{_digest(hierarchy)}.o", build_shared)
            link: list[str | Path] = [
                *_make("LINK.cpp"),
                "-shared",
                compiled,
                shared,
                *_make("LDLIBS"),
            ]
            _run([*link, "-o", target])

    folder, hierarchy = _folder(*NATIVE), bundled("stan/hierarchy.stan").read_text()
    return _cached(folder, f"model-{source_digest(kernel)}.so", build)


def source_digest(kernel: str) -> str:
    """Of all the Stan and C++ behind a model's fits."""
    return _digest(
        kernel, *(bundled(f"stan/{n}.stan").read_text() for n in ("hierarchy", "sampler"))
    )


def _digest(*sources: str) -> str:
    included = [bundled(f"stan/{name}") for name in ("arithmetic.stan", "plain_numbers.hpp")]
    return digest(*sources, *(path.read_bytes() for path in included), COMMON, VECTORS)


def _cached(folder: Path, name: str, build: Callable[[Path], object], wait: float = -1) -> Path:
    if not (target := folder / name).exists():
        with FileLock(f"{target}.lock", timeout=wait):
            if not target.exists():
                with written_whole(target) as partial:
                    build(partial)
    return target


def _native(source: str, function: str, target: Path) -> None:
    flags: list[str | Path] = [*NATIVE, *VECTORS, "-fvisibility=hidden"]
    if _clang():  # unlike GCC, it gains from reading Stan's headers once for all models
        header = ["-xc++-header", STAN_HEADER, "-Xclang", "-fno-pch-timestamp"]
        command: list[str | Path] = [*_compiler(), *flags, "-fpch-instantiate-templates", *header]
        name = f"headers-{digest(flags, COMMON)}.pch"
        flags += [
            "-include-pch",
            _cached(_folder(*NATIVE), name, lambda to: _run([*command, "-o", to])),
        ]
    _compile(source, function, flags, target)


def _compile(source: str, function: str, flags: Sequence[str | Path], target: Path) -> None:
    """A whole Stan program or, given the name of one, a function of plain numbers."""
    with tempfile.TemporaryDirectory() as scratch:
        stan, translated = Path(scratch, "unit.stan"), Path(scratch, "unit.cpp")
        stan.write_text(source)
        options = [
            f"--name={function or 'sampler'}_model",
            "--allow-undefined",
            f"--include-paths={bundled('stan')}",
        ]
        options += ["--standalone-functions"] * bool(function)
        _run([cmdstan_home() / "bin/stanc", *options, f"--o={translated}", stan])
        # stanc's own wrappers for R, which follow this mark, would compile each function twice.
        code = translated.read_text().partition("// [[stan::function]]")[0]
        # Stan cannot say that a loop's turns are independent. Those of a loop over i are.
        hint = "clang loop vectorize(assume_safety)" if _clang() else "GCC ivdep"
        code = code.replace("for (int i = 1;", f"\n#pragma {hint}\nfor (int i = 1;")
        translated.write_text(code + (f"EXPORT({function})\n" if function else ""))
        headers: list[str | Path] = [
            "-include",
            STAN_HEADER,
            "-include",
            bundled("stan/plain_numbers.hpp"),
        ]
        _run([*_compiler(), *flags, *headers, translated, "-o", target])


def _compiler() -> list[str]:
    usual, *flags = _make("COMPILE.cpp")
    return [_clang() or usual, *flags, *COMMON]


def _clang() -> str | None:
    """The conda environment's own Clang. One from elsewhere might not suit its C++ library."""
    prefix = os.environ.get("CONDA_PREFIX")
    return shutil.which("clang++", path=Path(prefix, "bin")) if prefix else None


@functools.cache
def _folder(*flags: str) -> Path:
    # These macros name the compiler, its library and every instruction set that it will use.
    compiler = [clang] if (clang := _clang()) else shlex.split(os.environ.get("CXX", "c++"))
    macros = _run([*compiler, *flags, "-dM", "-E", "-include", "cstddef", "-xc++", os.devnull])
    folder = cache() / f"programs-{digest(sorted(macros.splitlines()), cmdstan_home())}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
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
            f"{command[0]} failed (it needs up to 2 GB of memory, and a little space in "
            f"{tempfile.gettempdir()} and {cache()}):\n{done.stderr[-2000:]}"
        )
    return done.stdout
