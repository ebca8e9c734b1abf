"""From trials, people's indices or published summaries to each group's means and SDs."""

from pathlib import Path

import numpy as np
import pandas as pd

from flexfit.card_sorting.recorded_sessions import score_sessions, trial_columns
from flexfit.card_sorting.records import Records, read_records
from flexfit.card_sorting.scoring import INDICES
from flexfit.cohort import cells, participants
from flexfit.cohort.problems import Problems
from flexfit.config.card_sorting import CardSorting, Procedure
from flexfit.config.data import Groups
from flexfit.errors import FlexfitError, suggest
from flexfit.tables import Tables

ROUNDING = 0.15  # how far three means printed to one decimal can be from adding up


def load(config: CardSorting, groups: Groups) -> Tables:
    """The tables `groups`, `group_indices`, `exclusions` and, for individuals, `indices`."""
    tables = _from_summaries(config, groups) if config.summaries else _from_people(config, groups)
    observed = tables["group_indices"]
    Problems(
        f"Group {group!r} has no index measured in two people or more. Merge it with another "
        "group, or exclude it."
        for group in tables["groups"].group
        if group not in set(observed.group)
    ).raise_any()
    exclusions = pd.DataFrame(config.exclude.items(), columns=["participant", "reason"])
    return tables | {"exclusions": exclusions}


def describe(tables: Tables) -> str:
    """What was read, for the `check` target."""
    groups, observed = tables["groups"], tables["group_indices"]
    lines = [
        f"Card sorting: {groups.n.sum()} participants in {len(groups)} group(s); "
        f"{len(tables['exclusions'])} excluded."
    ]
    for group, n in zip(groups.group, groups.n, strict=True):
        means = (
            f"{r.measure} {r.mean:.1f}" for r in observed[observed.group == group].itertuples()
        )
        lines.append(f"  {group} (n = {n}): {', '.join(means)}")
    notes = {
        "cards_missed": "unanswered cards count as non-perseverative errors",
        "cards_after_end": "cards sorted after the test had ended are left out",
    }
    for column, note in notes.items():
        if count := np.sum(tables.get("indices", {}).get(column, 0)):
            lines.append(f"{count} {note}.")
    return "\n".join(lines)


def factor_levels(table: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """The `by` columns of a table of groups or people, indexed by group."""
    return table[_stored_names(groups)].set_axis(groups.by, axis=1).set_axis(table.group)


def _stored_names(groups: Groups) -> list[str]:
    """The `by` columns' names in our tables, where `group` is the whole label."""
    own = participants.OWN_GROUP if len(groups.by) > 1 else "group"
    return [own if name == "group" else name for name in groups.by]


def _from_people(config: CardSorting, groups: Groups) -> Tables:
    columns, problems = config.columns, Problems()
    names = _index_columns(config)
    wanted = trial_columns(config) if config.trials else list(columns.indices.values())
    optional = ["trial"] if config.trials else list(names.values())
    pattern = str(config.trials or config.indices)
    records = read_records(pattern, [*columns.participant, *wanted], [*optional, *groups.by])
    for column in columns.participant:
        records.refuse(column, records.rows[column] == "", "the ID is empty. Fill it in.")
    ids = cells.join_columns(records.rows[columns.participant], "_")
    problems += [
        f"card_sorting.exclude: nobody has the ID {person!r}. {suggest(person, ids.unique()[:50])}"
        for person in config.exclude
        if person not in ids.values
    ]
    ids = ids[~ids.isin(list(config.exclude))]
    if ids.empty:
        raise FlexfitError("card_sorting.exclude leaves nobody.")
    records = Records(records.rows.loc[ids.index])

    with problems.gathering():
        scores = (score_sessions if config.trials else _given_indices)(records, ids, config)
    with problems.gathering():
        people = _people(records, ids, config, groups)
    problems.raise_any()

    people = people.join(scores)
    measures = [name for name in INDICES if name in people]
    long = people.melt("group", measures, var_name="measure").groupby(["group", "measure"]).value
    observed = long.agg(n="count", mean="mean", sd="std").reset_index()
    labels = people.drop(columns=scores.columns).drop_duplicates("group")
    sizes = labels.assign(n=labels.group.map(people.group.value_counts()))
    return {"indices": people.reset_index(), **_in_order(sizes, observed[observed.n > 1], groups)}


def _people(records: Records, ids: pd.Series, config: CardSorting, groups: Groups) -> pd.DataFrame:
    """Each participant's group and its columns, in the order of the files."""
    sources = [participants.constant_columns(records.rows, ids, str)]
    if config.participants:
        path = Path(config.participants).expanduser()
        table = participants.read_participants(
            path, config.columns.participant, skip=list(config.exclude)
        )
        participants.check_ids(ids, table.values.index, str(path))
        sources.insert(0, table)
    try:
        people = participants.join_participants(ids, sources, groups)
    except FlexfitError as error:
        reworded = (p.replace("data.exclude", "card_sorting.exclude") for p in error.problems)
        raise FlexfitError(*reworded) from None
    return people.loc[ids.unique(), list(dict.fromkeys(["group", *_stored_names(groups)]))]


def _given_indices(records: Records, ids: pd.Series, config: CardSorting) -> pd.DataFrame:
    problems, scores = Problems(), pd.DataFrame(index=ids.index)
    with problems.gathering():
        records.refuse(config.columns.participant[0], ids.duplicated(), "this ID repeats.")
    names = _present(records, _index_columns(config))
    for index, column in names.items():
        with problems.gathering():
            scores[index] = records.numbers(column, 0, _most(index, config.procedure))
    with problems.gathering():
        _check_totals(records, scores, names, tolerance=0)
    problems.raise_any()
    if {"TE", "PE"} <= set(scores):
        scores["NPE"] = (scores.TE - scores.PE).combine_first(scores.get("NPE", scores.TE * np.nan))
    if {"PE", "NPE"} <= set(scores):
        scores["TE"] = (scores.PE + scores.NPE).combine_first(scores.get("TE", scores.PE * np.nan))
    return scores[[index for index in INDICES if index in scores]].set_axis(ids.to_numpy())


def _from_summaries(config: CardSorting, groups: Groups) -> Tables:
    size, problems = config.columns.n, Problems()
    stems = _index_columns(config)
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
    names = _present(records, {index: f"{stem}_mean" for index, stem in stems.items()})
    for index, column in names.items():
        sd, most = f"{stems[index]}_sd", _most(index, config.procedure)
        with problems.gathering():
            means[index] = records.numbers(column, 0, most, whole=False)
        with problems.gathering():
            sds[index] = records.numbers(sd, 0, most, whole=False)
            lacking = sds[index].isna() & ~cells.is_missing(records.rows[column])
            records.refuse(sd, lacking, "a mean needs its SD.")
    with problems.gathering():
        _check_totals(records, means, names, ROUNDING)
    problems.raise_any()
    sizes = labels.assign(n=n.astype(int))
    observed = pd.concat(
        sizes[["group", "n"]].assign(measure=index, mean=means[index], sd=sds[index])
        for index in names
    )
    return _in_order(sizes, observed.dropna(), groups)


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
    levels.columns = _stored_names(groups)
    return pd.concat([label.rename("group"), levels.drop(columns="group", errors="ignore")], axis=1)


def _index_columns(config: CardSorting) -> dict[str, str]:
    return {index: index for index in INDICES} | {
        str(index): column for index, column in config.columns.indices.items()
    }


def _present(records: Records, names: dict[str, str]) -> dict[str, str]:
    """The indices that the files give, with their columns."""
    rows = records.rows
    present = {i: c for i, c in names.items() if c in rows and not cells.is_missing(rows[c]).all()}
    if not present:
        raise FlexfitError(
            f"{rows.index[0]}: no column among {cells.listing(names.values())} has values. "
            "Name yours in card_sorting.columns.indices."
        )
    return present


def _most(index: str, procedure: Procedure) -> int:
    limits = {"CC": procedure.categories, "FMS": procedure.cards // (procedure.fms_after + 1)}
    return limits.get(index, procedure.cards)


def _check_totals(
    records: Records, scores: pd.DataFrame, names: dict[str, str], tolerance: float
) -> None:
    if "TE" in scores:
        parts = scores.reindex(columns=["PE", "NPE"])
        excess = parts.sum(axis=1) - scores.TE
        off = excess.where(parts.isna().any(axis=1), excess.abs()) > tolerance + 1e-9
        fault = (
            "TE must be PE + NPE. Give raw counts, not percentages, standard scores or "
            "perseverative responses."
        )
        records.refuse(names["TE"], off, fault)


def _in_order(sizes: pd.DataFrame, observed: pd.DataFrame, groups: Groups) -> Tables:
    """Both tables, with each column's levels in the order in which the files first give them."""
    codes = [pd.factorize(levels)[0] for _, levels in factor_levels(sizes, groups).items()]
    sizes = sizes.iloc[np.lexsort(codes[::-1])] if codes else sizes
    order = pd.merge(sizes[["group"]], pd.DataFrame({"measure": list(INDICES)}), how="cross")
    return {"groups": sizes.reset_index(drop=True), "group_indices": order.merge(observed)}
