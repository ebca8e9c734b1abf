"""Says what is wrong with a config in the words of someone who writes YAML."""

import reprlib
from collections.abc import Iterator
from typing import Any

from pydantic_core import ErrorDetails

_EXPECTED = {
    "int": "a whole number",
    "float": "a number",
    "finite": "a finite number",
    "bool": "true or false",
    "string": "one word or name",
    "path": "the path of a file or folder",
    "list": "a list, as in [a, b]",
    "tuple": "a list, as in [a, b]",
    "dict": "entries of the form `key: value`",
    "model": "entries of the form `key: value`",
    "literal": "{expected}",
    "greater_than": "a number above {gt:,}",
    "greater_than_equal": "a number of at least {ge:,}",
    "less_than": "a number below {lt:,}",
    "less_than_equal": "a number of at most {le:,}",
    "too_short": "a list of at least {min_length:,}",
    "too_long": "a list of at most {max_length:,}",
    "string_too_short": "some text",
}


def describe(errors: list[ErrorDetails], given: Any) -> Iterator[str]:
    """A sentence for each fault. Where a key takes several forms, only the nearest is blamed."""
    placed = [(_place(error, given), error) for error in errors]
    for place, error in placed:
        deeper = any(other[: len(place)] == place != other for other, _ in placed)
        rivals = [rival for other, rival in placed if other == place]
        if not deeper or error["type"] == "value_error":
            yield ": ".join(filter(None, (_key(place), _fault(rivals))))


def _place(error: ErrorDetails, given: Any) -> list[str | int]:
    """The steps to a fault that the user wrote, without those that name a type."""
    steps: list[str | int] = []
    for step in error["loc"]:
        in_list = isinstance(given, list | tuple) and isinstance(step, int) and step < len(given)
        if in_list or (isinstance(given, dict) and step in given):
            steps.append(step)
            given = given[step]
    if error["type"] == "missing" and isinstance(absent := error["loc"][-1], str):
        steps.append(absent)
    return steps


def _key(place: list[str | int]) -> str:
    words = (f", entry {step + 1}" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(words).lstrip(".")


def _fault(rivals: list[ErrorDetails]) -> str:
    for error in rivals:
        if error["type"] == "value_error":
            return error["msg"].removeprefix("Value error, ")
        if error["type"] == "missing":
            is_key = isinstance(error["loc"][-1], str)
            return "this key is required; add it." if is_key else "the list is too short."
    forms = " or ".join(dict.fromkeys(map(_expected, rivals)))
    found = rivals[0]["input"]
    return f"expected {forms}, but found {'nothing' if found is None else reprlib.repr(found)}."


def _expected(error: ErrorDetails) -> str:
    kind = error["type"]
    phrase = _EXPECTED.get(kind) or _EXPECTED.get(kind.split("_")[0], "another value")
    return phrase.format(**error.get("ctx", {}))
