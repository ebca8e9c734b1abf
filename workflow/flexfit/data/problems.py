"""Gathers problems, so that the user sees all of them in one go."""

from collections.abc import Iterator
from contextlib import contextmanager

from flexfit.errors import FlexfitError

MOST_SHOWN = 40


class Problems(list[str]):
    """The problems found so far."""

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Record a step's error and carry on with the next step."""
        try:
            yield
        except FlexfitError as error:
            self.extend(error.problems)

    def raise_any(self) -> None:
        distinct = list(dict.fromkeys(self))
        if len(distinct) > MOST_SHOWN:
            distinct[MOST_SHOWN:] = [f"... and {len(distinct) - MOST_SHOWN:,} more."]
        if distinct:
            raise FlexfitError(*distinct)
