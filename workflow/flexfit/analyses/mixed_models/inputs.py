"""Reads the mixed models' own inputs: users' measures, and the order of conditions."""

import re
from collections.abc import Sequence
from functools import partial

import pandas as pd

from flexfit.analyses.study import Study
from flexfit.config.statistics import MeasureFile, MixedModels, OrderFile, ParticipantFile
from flexfit.data import cells
from flexfit.data.cohort import Cohort
from flexfit.data.participants import check_ids
from flexfit.data.problems import Problems
from flexfit.data.tables import read_table
from flexfit.errors import FlexfitError

ORDER, MEASURE_FILE = "mixed_models.order", "mixed_models.measure_files, entry {}"


def read_inputs(study: Study) -> dict[str, pd.DataFrame]:
    cohort, config = study.main.cohort, study.config.mixed_models
    assert config
    readers = {
        MEASURE_FILE.format(number): partial(_measures, cohort, source)
        for number, source in enumerate(config.measure_files, 1)
    }
    if config.order or config.order_file:
        readers[ORDER] = partial(_order, cohort, config)
    tables, problems = {}, Problems()
    for key, read in readers.items():
        try:
            tables[key] = read()
        except FlexfitError as error:
            problems += [f"{key}: {problem}" for problem in error.problems]
    problems.raise_any()
    return tables


def _measures(cohort: Cohort, source: MeasureFile) -> pd.DataFrame:
    """The `within` labels and numeric measures of the cohort's people, indexed by participant."""
    rows, ids, locate = _read(cohort, source, [*source.within, *source.measures])
    table = pd.DataFrame(
        {name: _numbers(rows[name], source, locate) for name in source.measures}, rows.index
    ).dropna(how="all")
    for name in source.within:
        labels = rows.loc[table.index, name]
        if len(blank := labels[labels == ""]):
            raise FlexfitError(*cells.complain(blank, locate, "every value needs its level."))
        table[name] = cells.respell(labels, [], locate).astype(str)
    return table.set_axis(pd.Index(ids[table.index], name="participant"))


def _order(cohort: Cohort, config: MixedModels) -> pd.DataFrame:
    """Rows of participant, condition and position."""
    if len(cohort.conditions) < 2:
        raise FlexfitError("order effects need conditions. Set data.columns.condition.")
    if config.order_file:
        return _order_from_file(cohort, config.order_file)
    lists = cohort.labels(str(config.order)).dropna()
    named = lists.map(lambda text: [part.strip() for part in re.split("[,;>]", text)]).explode()
    conditions = _conditions(cohort, named, "participant {}".format)
    order = conditions.rename("condition").rename_axis("participant").reset_index()
    if len(twice := order["participant"][order.duplicated()]):
        raise FlexfitError(
            f"Column {lists.name!r} lists a condition twice for {cells.listing(twice.unique())}. "
            "List each once."
        )
    return order.assign(position=order.groupby("participant").cumcount() + 1.0)


def _order_from_file(cohort: Cohort, source: OrderFile) -> pd.DataFrame:
    rows, ids, locate = _read(cohort, source, [*source.condition, source.position])
    position = _numbers(rows[source.position], source, locate).dropna()
    named = cells.join_columns(rows.loc[position.index, source.condition], "/")
    named = named.rename("/".join(source.condition))
    order = pd.DataFrame(
        {
            "participant": ids[position.index],
            "condition": _conditions(cohort, named, locate),
            "position": position,
        }
    ).drop_duplicates()
    if len(clashes := order.index[order.duplicated(["participant", "condition"])]):
        fault = "an earlier row gives this participant and condition another position. Correct one."
        raise FlexfitError(*cells.complain(rows.loc[clashes, source.position], locate, fault))
    return order.reset_index(drop=True)


def _conditions(cohort: Cohort, named: pd.Series, locate: cells.Locate) -> pd.Series:
    """The cohort's own spelling of each named condition."""
    known = list(cohort.conditions.index)
    conditions = cells.respell(named, known, locate)
    if len(unknown := conditions[~conditions.isin(known)]):
        fault = f"the conditions are {cells.listing(known)}."
        raise FlexfitError(*cells.complain(unknown, locate, fault))
    return conditions.astype(str)


def _numbers(text: pd.Series, source: ParticipantFile, locate: cells.Locate) -> pd.Series:
    given = text.mask(cells.is_missing(text, source.missing), "")
    return cells.to_numbers(given, locate, "Correct it, or list it under this file's `missing`.")


def _read(
    cohort: Cohort, source: ParticipantFile, columns: Sequence[str]
) -> tuple[pd.DataFrame, pd.Series, cells.Locate]:
    path = source.file.expanduser()
    rows = read_table(path, [*source.participant, *columns])
    ids = cells.join_ids(rows[source.participant]).astype(str)
    check_ids(cohort.participants.index, ids, str(path))
    ours = ids.isin(cohort.participants.index)
    if not ours.any():
        raise FlexfitError(
            f"{path} has none of the cohort's IDs ({cells.listing(cohort.participants.index, 3)}) "
            f"in {cells.listing(source.participant)}. Check this file's `participant` key."
        )
    return rows[ours], ids[ours], lambda row: f"{path}, row {row}"
