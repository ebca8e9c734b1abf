"""Checks sections' settings against the cohort. Each problem starts with its config key."""

from collections.abc import Callable, Collection, Iterable

import pandas as pd

from flexfit.data.cohort import Cohort
from flexfit.data.problems import Problems
from flexfit.errors import FlexfitError, suggest
from flexfit.tasks.bandits import MEASURES

_FROM_FEEDBACK_ALONE = ("win_stay", "lose_shift")


def unknown(key: str, names: Iterable[str], known: Collection[str]) -> list[str]:
    """With nothing `known`, loading has failed and said why, so no name is blamed."""
    strangers = [name for name in names if known and name not in known]
    return [f"{key}: {name!r} is unknown. {suggest(name, known)}" for name in strangers]


def unreadable(key: str, read: Callable, *arguments: object) -> list[str]:
    problems = Problems()
    with problems.gathering():
        read(*arguments)
    return [f"{key}: {problem}" for problem in problems]


def bad_columns(key: str, names: Iterable[str], read: Callable[[str], pd.Series]) -> list[str]:
    def require(name: str) -> None:
        if read(name).isna().all():
            raise FlexfitError(f"nobody has a value of {name!r}. Remove it.")

    return [problem for name in names for problem in unreadable(key, require, name)]


def bad_measures(key: str, names: list[str], cohort: Cohort) -> list[str]:
    unscored = cohort.trials["correct_option"].isna().all()
    return unknown(key, names, MEASURES) + [
        f"{key}: {name!r} needs the correct option. Map its column or describe the task."
        for name in names
        if unscored and name in MEASURES and name not in _FROM_FEEDBACK_ALONE
    ]
