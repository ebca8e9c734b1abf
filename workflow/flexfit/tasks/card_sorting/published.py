"""Groups' means and SDs as a paper prints them."""

import pandas as pd

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.data import cells
from flexfit.data.problems import Problems
from flexfit.errors import suggest
from flexfit.tasks.card_sorting.given_indices import (
    check_totals,
    index_columns,
    largest,
    present_indices,
)
from flexfit.tasks.card_sorting.group_tables import in_order, stored_names
from flexfit.tasks.card_sorting.indices import Indices
from flexfit.tasks.card_sorting.records import Records, read_records

ROUNDING = 0.15  # how far three means printed to one decimal can be from adding up


def from_summaries(config: CardSorting, groups: Groups) -> Indices:
    size, problems = config.columns.n, Problems()
    stems = index_columns(config)
    optional = [f"{stem}_{part}" for stem in stems.values() for part in ("mean", "sd")]
    mapped = [f"{stem}_mean" for stem in config.columns.indices.values()]
    records = read_records(str(config.summaries), [*groups.by, size, *mapped], optional)
    records = Records(records.rows.assign(**{c: "" for c in optional if c not in records.rows}))
    with problems.gathering():
        labels = _summary_labels(records, groups)
    with problems.gathering():
        n = records.numbers(size, 2, 1_000_000)
        records.refuse(size, n.isna(), "give the group's size.")
    means, sds = pd.DataFrame(), pd.DataFrame()
    names = present_indices(records, {index: f"{stem}_mean" for index, stem in stems.items()})
    for index, column in names.items():
        sd, most = f"{stems[index]}_sd", largest(index, config.procedure)
        with problems.gathering():
            means[index] = records.numbers(column, 0, most, whole=False)
        with problems.gathering():
            sds[index] = records.numbers(sd, 0, most, whole=False)
            lacking = sds[index].isna() & ~cells.is_missing(records.rows[column])
            records.refuse(sd, lacking, "a mean needs its SD.")
    with problems.gathering():
        check_totals(records, means, names, ROUNDING)
    problems.raise_any()
    sizes = labels.assign(n=n.astype(int))
    observed = pd.concat(
        sizes[["group", "n"]].assign(measure=index, mean=means[index], sd=sds[index])
        for index in names
    )
    return in_order(sizes, observed.dropna(), groups)


def _summary_labels(records: Records, groups: Groups) -> pd.DataFrame:
    problems, levels = Problems(), pd.DataFrame(index=records.rows.index)
    for column in groups.by:
        with problems.gathering():
            records.refuse(column, records.rows[column] == "", "name the group.")
            contrasted = groups.contrast.get(column, [])
            levels[column] = cells.respell(records.rows[column], contrasted, str)
            present = list(levels[column].unique())
            problems += [
                f"groups.contrast: no row has {column} {level!r}. {suggest(level, present)}"
                for level in contrasted
                if level not in present
            ]
    problems.raise_any()
    label = cells.join_columns(levels, "/") if groups.by else pd.Series("all", index=levels.index)
    Problems(
        f"{place}: group {group!r} repeats. Keep one row, or name more columns in groups.by."
        for place, group in label[label.duplicated()].items()
    ).raise_any()
    levels.columns = stored_names(groups)
    return pd.concat([label.rename("group"), levels.drop(columns="group", errors="ignore")], axis=1)
