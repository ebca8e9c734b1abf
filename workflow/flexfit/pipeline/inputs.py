"""The user's files that a run reads."""

from pathlib import Path

from flexfit.config.study import Config
from flexfit.data.files import find_files, input_files
from flexfit.errors import FlexfitError
from flexfit.files import file_digest


def input_digests(config: Config) -> dict[Path, str]:
    """Of every file of the user's that a run reads, but for the config itself."""
    patterns = config.card_sorting.input_patterns() if config.card_sorting else []
    files = [path for pattern in patterns for path in find_files(pattern)]
    files += input_files(config.data) if config.data else []
    cards = [choice.card for choice in config.models if choice.card]
    return {path: _digest(path) for path in (*files, *_read_late(config), *cards)}


def refuse_late_edits(config: Config, planned: dict[Path, str]) -> None:
    """The planned study holds all other inputs, so only these could mix two versions."""
    for path in _read_late(config):
        if _digest(path) != planned[path]:
            raise FlexfitError(f"{path} changed during the run. Run the same command again.")


def _read_late(config: Config) -> list[Path]:
    return config.mixed_models.input_files if config.mixed_models else []


def _digest(path: Path) -> str:
    return file_digest(path) if path.is_file() else ""  # the reader explains a missing file
