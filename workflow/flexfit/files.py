"""Naming files by their content, and writing them so that a crash leaves none half-written."""

import hashlib
import os
import pickle
import re
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flexfit.errors import FlexfitError

SEAL_LENGTH = 16  # of a digest
PARTIAL = re.compile(r"\.partial-[0-9a-f]{8}-.+")  # the name of a file that is being written


def digest(*parts: object) -> str:
    """A short name for some bytes, or for plain values whose repr is complete."""
    running = hashlib.sha256()
    for part in parts:
        running.update(
            hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest()
        )
    return running.hexdigest()[:16]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a name to write to, which becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def sealed(path: Path) -> Iterator[Path]:
    """As `written_whole`, and the file ends with a checksum. Pickle and HDF5 ignore that tail."""
    with written_whole(path) as partial:
        yield partial
        with partial.open("ab") as file:
            file.write(_seal(path, partial.read_bytes()))


def unseal(path: Path) -> bytes:
    """What was written to a `sealed` file, or an error if it has changed since."""
    whole = path.read_bytes()
    content, seal = whole[:-SEAL_LENGTH], whole[-SEAL_LENGTH:]
    if seal != _seal(path, content):
        raise FlexfitError(f"{path} is damaged. Run the same command again to remake it.")
    return content


def _seal(path: Path, content: bytes) -> bytes:
    # With the name, so that one job's product cannot pass for another's.
    return digest(path.name, content).encode()


def keep(value: object, path: Path) -> None:
    """Store a stage's product for later stages of this version. Users' results are not pickles."""
    with sealed(path) as partial:
        partial.write_bytes(pickle.dumps(value))


def fetch(path: Path) -> Any:
    return pickle.loads(unseal(path))


def slugs(labels: Iterable[str], separator: str = "-") -> dict[str, str]:
    """A safe file name for each label, distinct even on a disk that ignores letter case."""
    plain = {
        label: separator.join(re.findall("[A-Za-z0-9]+", label))[:60]
        for label in dict.fromkeys(labels)
    }
    uses = Counter(slug.lower() for slug in plain.values())
    return {
        label: slug
        if slug and uses[slug.lower()] == 1
        else f"{slug}{separator}{digest(label)[:8]}".strip("-")
        for label, slug in plain.items()
    }
