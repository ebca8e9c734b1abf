"""Removes from work/ what is damaged, and what must not outlive a change to the data.

Every file that flexfit puts there has a digest in its path. Any other is the user's, and stays.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from flexfit.errors import FlexfitError
from flexfit.files import PARTIAL, unseal
from flexfit.pipeline.results import remove
from flexfit.pipeline.work import Work

DIGEST = re.compile(r"\b[0-9a-f]{16}\b")
OWN = re.compile(
    r"(?:[a-z_]+/)?(?:\.partial-[0-9a-f]{8}-)?(?:[a-z_]+-)*[0-9a-f]{16}(?:-[0-9a-f]+)*"
    r"(?:/(?:\.partial-[0-9a-f]{8}-)?\d+)?(?:\.(?:pickle|nc|json|txt|log|tsv))?"
)
PLAIN_NAMES_OF_0_2 = ("study.pickle", "summary.txt", "logs/check.log", "logs/report*.log")


def _own_files(work: Work) -> Iterator[tuple[Path, bool]]:
    """Each of flexfit's files, and whether the plan has a use for it."""
    planned = {work.key, work.edition, *DIGEST.findall(repr(work.jobs))}
    for path in sorted(work.folder.rglob("*")):
        name = path.relative_to(work.folder).as_posix()
        if OWN.fullmatch(name) and path.is_file():
            yield path, planned >= set(DIGEST.findall(name)) and not PARTIAL.fullmatch(path.name)


def is_sound(path: Path) -> bool:
    try:
        unseal(path)
    except FlexfitError, FileNotFoundError:
        return False
    return True


def remove_damaged(work: Work) -> list[Path]:
    """So that Snakemake makes them again."""
    products = (
        path for path, used in _own_files(work) if used and path.suffix in (".pickle", ".nc")
    )
    damaged = [path for path in products if not is_sound(path)]
    for path in damaged:
        path.unlink(missing_ok=True)
    return damaged


def note_cohort(work: Work) -> None:
    """Record, before any job runs, whose data the folder is about to hold."""
    (work.folder / "plans" / f"cohort-{work.jobs['cohort']}").touch()


def remove_unused(work: Work) -> None:
    """Fits of other settings stay, so that going back is free, until the data change."""
    cohorts = {path.name.removeprefix("cohort-") for path in work.folder.glob("plans/cohort-*")}
    of_0_2 = any(OWN.fullmatch(path.name) for path in work.folder.glob("manifest-*.json"))
    same_data = cohorts == {work.jobs["cohort"]} and not of_0_2
    for pattern in PLAIN_NAMES_OF_0_2 if of_0_2 else ():
        for path in work.folder.glob(pattern):
            path.unlink()
    unused = [path for path, used in _own_files(work) if not used]
    # The marks of other cohorts go last, so that a killed run leaves the rest to the next.
    for path in sorted(unused, key=lambda path: path.name.startswith(("cohort-", "manifest-"))):
        if not same_data or path.parent.name in ("plans", "sections"):
            remove(path, work.folder)
