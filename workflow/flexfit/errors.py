"""Errors that a user can act on, which the workflow shows without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class FlexfitError(Exception):
    """One or more problems, each saying where it is and what to change."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {p}" for p in self.problems)])


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or lists them if none is near."""
    words = list(known)
    if nearest := get_close_matches(word, words, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"Choose from: {', '.join(words)}."
