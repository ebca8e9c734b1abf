"""What the user should know about data that were accepted."""

from collections.abc import Iterable

from flexfit.data.cells import listing


class Note:
    """A fact, kept apart from whom it concerns: an ID can hold a diagnosis."""

    def __init__(self, text: str, people: Iterable[str] = ()) -> None:
        self.text, self.people = text, list(dict.fromkeys(people))

    def counted(self) -> str:
        count = len(self.people)
        return self._ending(f"{count:,} participant{'' if count == 1 else 's'}")

    def named(self) -> str:
        return self._ending(listing(self.people))

    def _ending(self, who: str) -> str:
        return f"{self.text}: {who}." if self.people else f"{self.text}."
