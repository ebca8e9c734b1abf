"""The code and libraries that a job's result depends on."""

import ast
import os
import platform
import re
from collections.abc import Iterator
from functools import cache
from importlib.metadata import requires, version
from pathlib import Path

from flexfit import __version__
from flexfit.files import digest, file_digest
from flexfit.locations import PACKAGE, bundled

# These can change a job's numbers, or how its product is stored. Others touch only the report.
LIBRARIES = ("arviz-stats", "numpy", "scipy", "pandas", "xarray", "scikit-learn", "statsmodels")


def versions() -> dict[str, str]:
    found = {"flexfit": __version__} | {name: version(name) for name in LIBRARIES}
    makefile = Path(os.environ.get("CMDSTAN", "")) / "makefile"
    if "CMDSTAN" in os.environ and makefile.exists():
        pattern = re.compile(r"^CMDSTAN_VERSION := (\S+)", re.MULTILINE)
        found["CmdStan"] = "".join(pattern.findall(makefile.read_text()))
    return found | {"Python": platform.python_version()}


def installation_digest() -> str:
    """Of all of flexfit and of every library that it requires."""
    files = [path for kind in ("py", "html", "css", "bib") for path in PACKAGE.rglob(f"*.{kind}")]
    files += bundled("stan").rglob("*.*")
    needs = [re.split(r"[^\w-]", need)[0] for need in requires("flexfit") or [] if ";" not in need]
    return digest(*map(file_digest, sorted(files)), *map(version, needs), versions())


@cache
def code_digest(job: str, *modules: Path) -> str:
    """Of a job's module and any modules that it loads by name, all of flexfit that they import,
    and the numerical libraries."""
    waiting, found = [PACKAGE / f"pipeline/jobs/{job}.py", *modules], set()
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imported_files(path)
    return digest(*map(file_digest, sorted(found)), versions())


@cache
def _imported_files(module: Path) -> list[Path]:
    # The package's own __init__.py is left out: it holds the version and leads to the whole API.
    names = _imported_names(ast.parse(module.read_bytes()))
    stems = [
        PACKAGE.joinpath(*name.split(".")[1:]) for name in names if name.startswith("flexfit.")
    ]
    files = (path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [path for path in files if path.is_file()]


def _imported_names(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING")) | ast.expr():
            pass
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=str(module), names=names):
            yield from (module, *(f"{module}.{alias.name}" for alias in names))
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imported_names(child)
