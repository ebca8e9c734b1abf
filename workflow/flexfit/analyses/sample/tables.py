"""Describes the sample, hiding the cells that would give one person's value away."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from flexfit.analyses.differences import compare_counts, compare_means
from flexfit.analyses.factors import Split, chosen_measures, group_comparisons, group_factors
from flexfit.analyses.sample import SampleDescription
from flexfit.analyses.section import Run
from flexfit.data.cohort import Cohort
from flexfit.data.levels import FEWEST_PEOPLE, ordered
from flexfit.tables import NO_TABLE
from flexfit.tasks import MEASURES

HIDDEN = "†"
RARE = "(rare categories)"
SUMMARY = ["variable", "level", "group", "n", "mean", "sd", "count", "percent", "hidden"]
TESTS = ["variable", "factor", "within", "levels", "n", "test"]
TESTS += ["statistic", "df_effect", "df", "p", "d"]


def compute(run: Run) -> SampleDescription:
    analysis, config = run.study.main, run.study.config.sample
    assert config
    cohort, groups, behaviour = analysis.cohort, analysis.groups, analysis.measured.behaviour
    group = cohort.participants["group"]
    comparisons = list(group_comparisons(cohort, groups))
    in_order = pd.DataFrame({str(f.name): f for f in group_factors(cohort, groups)}, group.index)
    columns = _columns(group[in_order.sort_values(list(in_order)).index], comparisons)
    covariates = [cohort.numbers(name).rename(name) for name in config.numeric]
    categories = [_pool_rare(cohort.labels(name).rename(name)) for name in config.categorical]
    measures = _task_measures(cohort, behaviour) if config.behaviour else []

    sizes = [(label, len(people)) for label, people in columns.items()]
    parts = [pd.DataFrame(sizes, columns=["group", "n"]).assign(variable="N", hidden=False)]
    parts += [_counts(labels, group, columns) for labels in categories]
    parts += [_moments(values, group, columns) for values in [*covariates, *measures]]
    summary = pd.concat(parts, ignore_index=True).reindex(columns=SUMMARY)
    tests = [
        {"variable": values.name, "factor": comparison.factor, "within": comparison.within} | test
        for values in [*categories, *covariates]
        for comparison in comparisons
        for test in _tests(values[_in_large_groups(values, group)], comparison)
    ]
    return SampleDescription(
        sample_summary=summary.astype({"count": "Int64", "level": "str"}),
        sample_table=_for_sharing(parts, list(columns)),
        sample_tests=pd.DataFrame(tests, columns=TESTS) if tests else NO_TABLE,
    )


def _columns(group: pd.Series, comparisons: list[Split]) -> dict[str, pd.Index]:
    """Each group, then the first factor's levels over all strata, then everyone."""
    columns = {str(label): part.index for label, part in group.groupby(group, sort=False)}
    totals = [*comparisons[0].people.items()] if comparisons else []
    for level, people in [*totals, ("", group.index)]:
        if not any(set(people) == set(shown) for shown in columns.values()):
            label = f"All {level}".strip()
            columns[f"{label} (total)" if label in columns else label] = people
    return columns


def _task_measures(cohort: Cohort, behaviour: pd.DataFrame) -> list[pd.Series]:
    answered = cohort.trials.dropna(subset=["choice", "rt"])
    sources = [(behaviour, name, MEASURES[name]) for name in chosen_measures(behaviour, [])]
    sources += [(answered, "rt", "Median reaction time")] if len(answered) else []
    measures = []
    for table, column, label in sources:
        parts = table.groupby("condition", observed=True) if "condition" in table else [("", table)]
        for condition, part in parts:
            values = part.groupby("participant", observed=True)[column].median()
            name = f"{label}, {condition}" if condition else label
            measures.append(values.reindex(cohort.participants.index).rename(name))
    return measures


def _pool_rare(labels: pd.Series) -> pd.Series:
    """A category's very name is somebody's value, if hardly anyone has it."""
    labels = labels.astype("str")
    return labels.mask(labels.map(labels.value_counts()) < FEWEST_PEOPLE, RARE)


def _in_large_groups(values: pd.Series, group: pd.Series) -> pd.Series:
    return values.notna() & (values.groupby(group).transform("count") >= FEWEST_PEOPLE)


def _moments(values: pd.Series, group: pd.Series, columns: dict[str, pd.Index]) -> pd.DataFrame:
    # A total that held a hidden group would give it away by subtraction.
    exposed = values.notna() & ~_in_large_groups(values, group)
    return pd.DataFrame(
        {
            "variable": values.name,
            "group": label,
            "n": values[people].count(),
            "mean": values[people].mean(),
            "sd": values[people].std(),
            "hidden": exposed[people].any(),
        }
        for label, people in columns.items()
    )


def _counts(labels: pd.Series, group: pd.Series, columns: dict[str, pd.Index]) -> pd.DataFrame:
    labels = ordered(labels)
    hidden = {name: _to_hide(part) for name, part in labels.groupby(group, observed=True)}
    rows = []
    for label, people in columns.items():
        counts = labels[people].value_counts(sort=False)
        secret = set().union(*(hidden[name] for name in group[people].unique()))
        for level, count in counts.items():
            percent = 100 * count / counts.sum() if counts.sum() else np.nan
            rows.append((labels.name, level, label, counts.sum(), count, percent, level in secret))
    return pd.DataFrame(rows, columns=[c for c in SUMMARY if c not in ("mean", "sd")])


def _to_hide(labels: pd.Series) -> set[str]:
    """Small counts, and enough others that the group's size does not give them away."""
    counts = labels.value_counts(sort=False).sort_values(kind="stable")
    if 0 < counts.sum() < FEWEST_PEOPLE:
        return set(counts.index)
    counts = counts[counts > 0]
    n_hidden = int((counts < FEWEST_PEOPLE).sum())
    # Cells that are all ones could be worked out from their sum.
    if n_hidden == 1 or 0 < n_hidden == counts.iloc[:n_hidden].sum():
        n_hidden += 1
    return set(counts.index[:n_hidden])


def _for_sharing(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    """The summary as text, with a column for each group and small cells hidden."""
    sizes, *variables = parts
    rows = [["N", *map(str, sizes["n"])]]
    for part in variables:
        if part.empty:
            continue
        name, n = part["variable"].iloc[0], part.drop_duplicates("group")["n"]
        if "level" in part:
            for level, cells in part.groupby("level", sort=False):
                text = [
                    f"{c:d} ({p:.0f}%)"
                    for c, p in zip(cells["count"], cells["percent"], strict=True)
                ]
                rows.append([f"{name}: {level}", *_masked(text, cells)])
        else:
            size = part.loc[~part["hidden"], ["mean", "sd"]].abs().max().max()
            digits = max(1, 2 - int(np.floor(np.log10(size)))) if size > 0 else 1
            text = [f"{c.mean:.{digits}f} ({c.sd:.{digits}f})" for c in part.itertuples()]
            rows.append([name, *_masked(text, part)])
        if list(n) != list(sizes["n"]):
            rows.append([f"{name}, n", *map(str, n)])
    return pd.DataFrame(rows, columns=["", *columns])


def _masked(text: list[str], cells: pd.DataFrame) -> list[str]:
    return np.where(cells["hidden"], HIDDEN, np.where(cells["n"] > 0, text, "–")).tolist()


def _tests(values: pd.Series, comparison: Split) -> Iterator[dict]:
    """A test over all levels that have values and, for numbers on three or more, of each pair."""
    samples = {level: values[values.index.isin(who)] for level, who in comparison.people.items()}
    levels = tuple(level for level, sample in samples.items() if len(sample))
    if len(levels) < 2:
        return
    numeric = pd.api.types.is_numeric_dtype(values)
    for chosen in [levels, *(combinations(levels, 2) if numeric and len(levels) > 2 else [])]:
        parts = [samples[level] for level in chosen]
        if numeric:
            result = compare_means([part.to_numpy(dtype=float) for part in parts])
        else:
            counts = pd.DataFrame([part.value_counts() for part in parts])
            result = compare_counts(counts.fillna(0).to_numpy(dtype=int))
        joined = (" − " if numeric and len(chosen) == 2 else ", ").join(chosen)
        yield {"levels": joined, "n": sum(map(len, parts))} | result
