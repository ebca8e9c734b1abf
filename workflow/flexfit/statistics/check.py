"""Checks the statistics' config against the cohort, before anything is fitted."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from flexfit.behaviour import MEASURES
from flexfit.config.statistics import Correlations, MixedModels, ReplicationTests, Sample
from flexfit.data.cells import find_column
from flexfit.data.cohort import Cohort
from flexfit.errors import FlexfitError, suggest
from flexfit.statistics.inputs import read_measures, read_order

_FROM_FEEDBACK_ALONE = ("win_stay", "lose_shift")


def check_statistics(
    cohort: Cohort,
    sample: Sample | None = None,
    mixed_models: MixedModels | None = None,
    correlations: Correlations | None = None,
    replication_tests: ReplicationTests | None = None,
    *,
    models: Collection[str] | None = None,
    parameters: Collection[str] | None = None,
) -> list[str]:
    """Every problem, under its config key. `models` and `parameters` are the valid names."""
    check = _Checker(cohort)
    if sample:
        check.columns("sample.numeric", sample.numeric, cohort.numbers)
        check.columns("sample.categorical", sample.categorical, cohort.labels)
    if mixed_models:
        check.mixed_models(mixed_models)
    if correlations:
        check.columns("correlations.scales", correlations.scales, cohort.numbers)
        check.columns("correlations.control_for", correlations.control_for, cohort.numbers)
        check.names("correlations.groups", correlations.groups, list(cohort.groups.index))
        check.measures("correlations.measures", correlations.measures)
        check.names("correlations.parameters", correlations.parameters, parameters)
    if replication_tests:
        check.names("replication_tests.models", replication_tests.models, models)
        if len(cohort.groups) < 2:
            check.problems.append("replication_tests: these compare groups, so set groups.by.")
    return check.problems


class _Checker:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self.problems: list[str] = []

    @contextmanager
    def under(self, key: str) -> Iterator[None]:
        try:
            yield
        except FlexfitError as error:
            self.problems += [f"{key}: {problem}" for problem in error.problems]

    def columns(self, key: str, names: Iterable[str], read: Callable) -> None:
        for name in names:
            with self.under(key):
                if read(name).isna().all():
                    raise FlexfitError(f"nobody has a value of {name!r}. Remove it.")

    def names(self, key: str, names: Iterable[str], known: Collection[str] | None) -> None:
        self.problems += [
            f"{key}: {name!r} is unknown. {suggest(name, known)}"
            for name in names
            if known is not None and name not in known
        ]

    def measures(self, key: str, names: list[str]) -> None:
        self.names(key, names, MEASURES)
        if self.cohort.trials["correct_option"].isna().all():
            self.problems += [
                f"{key}: {name!r} needs the correct option. Map its column or describe the task."
                for name in names
                if name in MEASURES and name not in _FROM_FEEDBACK_ALONE
            ]

    def mixed_models(self, config: MixedModels) -> None:
        self.measures("mixed_models.measures", config.measures)
        for key, names, read in [
            ("site", [config.site] if config.site else [], self.cohort.labels),
            ("confounds", config.confounds, self.cohort.numbers),
            ("categorical_confounds", config.categorical_confounds, self.cohort.labels),
        ]:
            self.columns(f"mixed_models.{key}", names, read)
            self.problems += [
                f"mixed_models.{key}: {name!r} is in groups.by, so the models have it. Remove it."
                for name in names
                if find_column(self.cohort.by, name)
            ]
        with self.under("mixed_models.order_file" if config.order_file else "mixed_models.order"):
            read_order(self.cohort, config)
        for source in config.measure_files:
            with self.under("mixed_models.measure_files"):
                read_measures(self.cohort, source)
            self.problems += [
                f"mixed_models.measure_files: {name!r} is also one of flexfit's measures. "
                f"Rename the column in {source.file}."
                for name in source.measures
                if name in MEASURES
            ]
