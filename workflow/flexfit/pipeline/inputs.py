"""The files that a run depends on: the user's, and flexfit's own code."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from flexfit.config.study import Config
from flexfit.data.files import find_files, input_files
from flexfit.errors import FlexfitError
from flexfit.files import digest, file_digest
from flexfit.locations import PACKAGE
from flexfit.models.cards import load_models


def code_digest(*parts: str) -> str:
    """Of these folders and modules of the package, so that editing one reruns what uses it."""
    paths = [path for part in parts for path in (PACKAGE / part, *(PACKAGE / part).rglob("*"))]
    return content_digest(sorted(p for p in paths if p.suffix in (".py", ".html", ".css")))


def content_digest(paths: Iterable[Path]) -> str:
    return digest(*(file_digest(path) if path.is_file() else None for path in paths))


def user_files(config: Config) -> list[Path]:
    """Every file of the user's that a run reads, but for the config itself."""
    patterns = config.card_sorting.input_patterns() if config.card_sorting else []
    files = [path for pattern in patterns for path in find_files(pattern)]
    files += input_files(config.data) if config.data else []
    files += config.mixed_models.input_files if config.mixed_models else []
    if cards := [choice.card for choice in config.models if choice.card]:
        with suppress(FlexfitError):  # listed later, with any other problems
            cards += [model.rule for model in load_models(config.models).values()]
    return files + cards
