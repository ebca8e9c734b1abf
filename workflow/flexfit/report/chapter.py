"""What a section gives the page."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any, Literal

MOST_NAMED = 8


@dataclass(frozen=True)
class Finding:
    """A sentence at the top of the report. It claims only what a table's own verdict allows.

    An opening says what was done, and a detail belongs to the claim before it. A caution tells of
    a failed check, and also ends the run's messages.
    """

    text: str
    kind: Literal["opening", "claim", "detail", "caution"] = "claim"


@dataclass(frozen=True)
class Chapter:
    folder: Traversable  # of its templates
    context: dict[str, Any]  # their variables
    findings: list[Finding]


def listed(words: Iterable[str], last: str = "and") -> str:
    items = list(dict.fromkeys(words))
    if len(items) > MOST_NAMED:
        items[MOST_NAMED - 1 :] = [f"{len(items) - MOST_NAMED + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
