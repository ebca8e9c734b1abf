"""Checks sections' settings against the cohort. Each problem starts with its config key."""

from collections.abc import Callable, Collection, Iterable, Iterator

import pandas as pd

from flexfit.analyses.analysis import Analysis
from flexfit.errors import FlexfitError, suggest
from flexfit.tasks import INDICES, MEASURES
from flexfit.tasks.bandits import COUNTS


def unknown(key: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    """With nothing `known`, loading has failed and said why, so no name is blamed."""
    strangers = [name for name in names if known and name not in known]
    return [f"{key}: {name!r} is unknown. {suggest(name, known)}" for name in strangers]


def bad_columns(key: str, names: Iterable[str], read: Callable[[str], pd.Series]) -> Iterator[str]:
    for name in names:
        try:
            if read(name).isna().all():
                yield f"{key}: nobody has a value of {name!r}. Remove it."
        except FlexfitError as error:
            yield from (f"{key}: {problem}" for problem in error.problems)


def bad_measures(key: str, names: list[str], analysis: Analysis) -> Iterator[str]:
    yield from unknown(key, names, MEASURES)
    for name in names:
        if name not in MEASURES or name in analysis.measured.behaviour:
            continue
        if name in INDICES or analysis.cohort.procedure:
            yield f"{key}: {name!r} is not a measure of this task. Remove it."
        elif name in COUNTS:
            yield f"{key}: {name!r} needs a task that reverses on a criterion. Set task.criterion."
        else:
            yield f"{key}: {name!r} needs the correct option. Map its column or describe the task."
