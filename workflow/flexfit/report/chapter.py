"""What a section gives the page, and how its sentences put lists and numbers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any, Literal

MOST_NAMED = 8


@dataclass(frozen=True)
class Finding:
    """A sentence at the top of the report. It claims only what a table's own verdict allows.

    An opening says what was done. An effect says that something differs from zero, and counts
    towards the risk of a false claim. Any other result is a claim, and a detail belongs to what
    comes before it. A caution tells of a failed check, and also ends the run's messages.
    """

    text: str
    kind: Literal["opening", "effect", "claim", "detail", "caution"] = "claim"
    figure: str = ""  # the name of the one that shows it


@dataclass(frozen=True)
class Chapter:
    folder: Traversable  # of its templates
    context: dict[str, Any]  # their variables
    findings: list[Finding]


def listed(words: Iterable[str], last: str = "and", most: int = MOST_NAMED) -> str:
    items = list(dict.fromkeys(words))
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def decimals(scale: float) -> int:
    """As many as give this scale two significant figures."""
    return max(0, 1 - math.floor(math.log10(scale))) if scale > 0 else 2


def number(value: float, places: int = 2) -> str:
    return f"{value:z.{places}f}".replace("-", "−")


def rounded(mean: float, low: float, high: float) -> list[str]:
    """As precisely as the interval's width warrants."""
    return [number(value, decimals(high - low)) for value in (mean, low, high)]


def estimate(
    mean: float, low: float, high: float, interval: str = "95% HDI", more: str = ""
) -> str:
    centre, start, end = rounded(mean, low, high)
    return f"{centre} ({interval} {start} to {end}{more})"
