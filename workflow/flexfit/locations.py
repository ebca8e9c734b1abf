"""Where flexfit's own files are, in a checkout and in an installed wheel."""

import os
from pathlib import Path

from platformdirs import user_cache_path

PACKAGE = Path(__file__).resolve().parent


def bundled(name: str) -> Path:
    """A file or folder by its path in the checkout. A wheel carries these under `bundled/`."""
    root = PACKAGE / "bundled"
    return (root if root.is_dir() else PACKAGE.parents[1]) / name


def cache() -> Path:
    """The folder of compiled programs, which all cohorts share."""
    return Path(os.environ.get("FLEXFIT_CACHE") or user_cache_path("flexfit")).absolute()
