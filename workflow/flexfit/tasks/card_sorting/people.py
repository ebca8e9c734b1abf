"""Groups' means and SDs, from each person's trials or indices."""

from pathlib import Path

import numpy as np
import pandas as pd

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Groups
from flexfit.data import cells, participants
from flexfit.data.levels import FEWEST_PEOPLE
from flexfit.data.problems import Problems
from flexfit.errors import FlexfitError, suggest
from flexfit.tasks import INDICES
from flexfit.tasks.card_sorting.given_indices import (
    check_totals,
    index_columns,
    largest,
    present_indices,
)
from flexfit.tasks.card_sorting.group_tables import in_order, stored_names
from flexfit.tasks.card_sorting.indices import Indices
from flexfit.tasks.card_sorting.recorded_sessions import score_sessions, trial_columns
from flexfit.tasks.card_sorting.records import Records, read_records


def from_people(config: CardSorting, groups: Groups) -> Indices:
    exclude = {cells.whole_id(person): reason for person, reason in config.exclude.items()}
    config = config.model_copy(update={"exclude": exclude})
    columns, problems = config.columns, Problems()
    names = index_columns(config)
    wanted = trial_columns(config) if config.trials else list(columns.indices.values())
    optional = ["trial"] if config.trials else list(names.values())
    pattern = str(config.trials or config.indices)
    records = read_records(pattern, [*columns.participant, *wanted], [*optional, *groups.by])
    for column in columns.participant:
        records.refuse(column, records.rows[column] == "", "the ID is empty. Fill it in.")
    ids = cells.join_ids(records.rows[columns.participant])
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
    # The mean and SD of two people would give both their scores away.
    observed = observed[observed.n >= FEWEST_PEOPLE]
    return in_order(sizes, observed, groups).model_copy(update={"indices": people.reset_index()})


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
    return people.loc[ids.unique(), list(dict.fromkeys(["group", *stored_names(groups)]))]


def _given_indices(records: Records, ids: pd.Series, config: CardSorting) -> pd.DataFrame:
    problems, scores = Problems(), pd.DataFrame(index=ids.index)
    with problems.gathering():
        records.refuse(config.columns.participant[0], ids.duplicated(), "this ID repeats.")
    names = present_indices(records, index_columns(config))
    for index, column in names.items():
        with problems.gathering():
            scores[index] = records.numbers(column, 0, largest(index, config.procedure))
    with problems.gathering():
        check_totals(records, scores, names, tolerance=0)
    problems.raise_any()
    if {"TE", "PE"} <= set(scores):
        scores["NPE"] = (scores.TE - scores.PE).combine_first(scores.get("NPE", scores.TE * np.nan))
    if {"PE", "NPE"} <= set(scores):
        scores["TE"] = (scores.PE + scores.NPE).combine_first(scores.get("TE", scores.PE * np.nan))
    return scores[[index for index in INDICES if index in scores]].set_axis(ids.to_numpy())
