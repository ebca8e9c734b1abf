"""Who the participants are: their groups and covariates. Knows nothing of trials."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from flexfit.config.data import Groups, MissingValues
from flexfit.data import cells
from flexfit.data.cells import Locate, find_column, listing
from flexfit.data.missing import codes_of
from flexfit.data.problems import Problems
from flexfit.data.tables import read_table
from flexfit.errors import FlexfitError, suggest

OWN_GROUP = "group_column"
"""Where a user's own column called `group` goes when it is not the whole label of the group."""

# "NA" and "None" are left out, since they can name a region or a treatment.
_NO_LABEL: set[str | float] = {"", "n/a", "#n/a", "nan"}


@dataclass(frozen=True)
class ParticipantTable:
    """Text about participants, indexed by ID, and the file and row that each came from."""

    values: pd.DataFrame
    places: pd.Series

    def locate(self, participant: str) -> str:
        return self.places.get(participant, f"participant {participant}")

    def without(self, people: list[str]) -> ParticipantTable:
        """A planned study is stored, and must hold nothing about those who are left out."""
        values, places = (part.drop(people, errors="ignore") for part in (self.values, self.places))
        return ParticipantTable(values, places)


def read_participants(
    path: Path, id_columns: Sequence[str], sheet: str | None = None, skip: Collection[str] = ()
) -> ParticipantTable:
    """A table with one row per participant. The IDs in `skip` are neither checked nor kept."""
    try:
        table = read_table(path, id_columns, sheet=sheet)
    except FlexfitError as error:
        table = _with_row_names(path, id_columns, sheet, error)
    ids = cells.join_ids(table[list(id_columns)])
    problems = Problems()
    if len(blank := table.index[table[list(id_columns)].map(_is_no_id).any(axis=1)]):
        problems.append(f"{path}, row {listing(blank)}: the ID is empty or an error. Fill it in.")
    ids = ids[~ids.isin(skip)].drop(blank, errors="ignore")
    repeated = ids[ids.duplicated(keep=False)]
    for participant, rows in repeated.groupby(repeated):
        problems.append(f"{path}, rows {listing(rows.index)}: {participant!r} repeats. Keep one.")
    problems.raise_any()
    index = pd.Index(ids, name="participant", dtype=str)
    # The parts of a composite ID, such as the site, are covariates too.
    values = table.loc[ids.index].drop(columns=id_columns if len(id_columns) == 1 else [])
    places = pd.Series([f"{path}, row {row}" for row in ids.index], index=index)
    return ParticipantTable(values.set_axis(index), places)


def _is_no_id(text: str) -> bool:
    return not text or bool(cells.FORMULA_ERROR.fullmatch(text))


def _with_row_names(
    path: Path, id_columns: Sequence[str], sheet: str | None, error: FlexfitError
) -> pd.DataFrame:
    """The table, if its IDs are under an empty first header, where R puts the names of rows."""
    if len(id_columns) == 1:
        with suppress(FlexfitError):
            table = read_table(path, [""], sheet=sheet)
            # Numbers there may only count the rows, and would then match the wrong people.
            if table.columns.get_loc("") == 0 and cells.number_or_nan(table[""]).isna().any():
                return table.rename(columns={"": id_columns[0]})
    raise error from None


def constant_columns(rows: pd.DataFrame, ids: pd.Series, locate: Locate) -> ParticipantTable:
    """The columns of a long table that hold at most one value for each participant."""
    person, people = pd.factorize(ids)
    index = pd.Index(people, name="participant", dtype=str)
    values = {}
    for column in rows.columns:
        code, texts = pd.factorize(rows[column])
        pairs = pd.DataFrame({"person": person, "code": code}).drop_duplicates()
        pairs = pairs[(texts != "")[pairs.code]]
        if pairs.person.is_unique:
            found = pd.Series(texts[pairs.code], index=index[pairs.person], dtype=object)
            values[column] = found.reindex(index, fill_value="")
    places = pd.Series([locate(row) for row in ids.drop_duplicates().index], index=index)
    return ParticipantTable(pd.DataFrame(values, index=index, dtype=object), places)


def join_participants(
    ids: Iterable[str],
    tables: Sequence[ParticipantTable] = (),
    groups: Groups | None = None,
    missing_values: MissingValues | None = None,
) -> pd.DataFrame:
    """A row for each ID, sorted: `group`, the `by` columns, then the rest, NaN where missing.

    Where tables share a column, the first counts for those it lists. They must agree on groups.
    """
    groups = groups or Groups()
    index = pd.Index(sorted(set(ids)), name="participant", dtype=str)
    problems = Problems()
    columns = {}
    for column in groups.by:
        with problems.gathering():
            levels = groups.contrast.get(column, [])
            columns[column] = _levels(
                index, tables, column, levels, codes_of(missing_values, column)
            )
    problems.raise_any()
    label = cells.join_columns(pd.DataFrame(columns), "/") if columns else "all"
    grouping = set(map(cells.name_key, groups.by))
    for table in tables:
        earlier = list(columns)
        for column, values in table.values.reindex(index).items():
            if cells.name_key(column) in grouping:
                continue
            known = values.mask(cells.is_missing(values, codes_of(missing_values, column)))
            if name := find_column(earlier, column):
                columns[name] = columns[name].where(index.isin(tables[0].places.index), known)
            else:
                columns[column] = known
    if "group" in columns and groups.by != ["group"]:
        columns[OWN_GROUP] = columns["group"]
    columns.pop("group", None)
    return pd.DataFrame({"group": label, **columns}, index=index).astype(str)


def with_a_level(
    tables: Sequence[ParticipantTable], column: str, missing_values: MissingValues
) -> set[str]:
    """Those whom some table gives a value of this `by` column."""
    given = _given(tables, column, [], codes_of(missing_values, column))
    return {person for _, values in given for person in values.index}


def _given(
    tables: Sequence[ParticipantTable],
    column: str,
    contrasted: list[str],
    missing_values: Sequence[str],
) -> list[tuple[ParticipantTable, pd.Series]]:
    """The tables that have this column, and its cells that are labels."""
    absent = _NO_LABEL - set(map(cells.plain, contrasted))
    absent |= set(map(cells.code_key, missing_values))

    def is_label(text: str) -> bool:
        return cells.code_key(text) not in absent and not cells.FORMULA_ERROR.fullmatch(text)

    found = [(t, t.values[name]) for t in tables if (name := find_column(t.values.columns, column))]
    if not found:
        known = [name for table in tables for name in table.values.columns]
        raise FlexfitError(
            f"groups.by: no column {column!r} has one value for each participant. "
            + (suggest(column, known) if known else "Add a participants table that has it.")
        )
    return [(table, values[cells.per_value(values, is_label, bool)]) for table, values in found]


def _levels(
    index: pd.Index,
    tables: Sequence[ParticipantTable],
    column: str,
    contrasted: list[str],
    missing_values: Sequence[str],
) -> pd.Series:
    """Each participant's level of one `by` column."""
    sources = _given(tables, column, contrasted, missing_values)
    problems = Problems()
    level: dict[str, str] = {}
    place: dict[str, str] = {}
    for table, values in sources:
        for person, value in values.reindex(index).dropna().items():
            place.setdefault(person, table.locate(person))
            if cells.code_key(level.setdefault(person, value)) != cells.code_key(value):
                problems.append(
                    f"{person!r} has {column} {level[person]!r} in {place[person]} but {value!r} "
                    f"in {table.locate(person)}. Correct one."
                )
    # An ID that a table spells almost alike has a message of its own.
    alike = {
        _id_key(other) for table, _ in sources for other in table.places.index.difference(index)
    }
    ungrouped = index.difference(list(level))
    for person in [p for p in ungrouped if _id_key(p) not in alike] or ungrouped[:1]:
        places = [table.locate(person) for table, _ in sources if person in table.places.index]
        where = (
            f"{places[0]}, column {column!r} is missing" if places else f"no row gives a {column!r}"
        )
        problems.append(f"Participant {person!r} has no group: {where}.")
    if len(ungrouped):
        problems[-1] += (
            " Add it, or list the ID in data.exclude. To leave out all who have none, write "
            f"data.exclude_if: {{missing: {column}}}."
        )
    levels = pd.Series(level, name=column, dtype=object)
    with problems.gathering():
        levels = cells.respell(levels, contrasted, place.__getitem__)
    present = sorted(set(levels))
    problems += [
        f"groups.contrast: nobody has {column} {wanted!r}. {suggest(wanted, present)}"
        for wanted in contrasted
        if present and wanted not in present
    ]
    problems.raise_any()
    return levels.reindex(index)


def check_ids(ids: Iterable[str], others: Iterable[str], source: str) -> None:
    """Refuse IDs of the trials that `source` spells almost, but not quite, the same."""
    ours, theirs = set(ids), set(others)
    near = {_id_key(other): other for other in sorted(theirs - ours)}
    if clashes := [person for person in sorted(ours - theirs) if _id_key(person) in near]:
        first, *others = clashes
        raise FlexfitError(
            f"The trials have participant {first!r}, but {source} has {near[_id_key(first)]!r}. "
            + (f"The same goes for {listing(others)}. " if others else "")
            + "IDs are text and must match exactly: spell them alike. In a spreadsheet, store them "
            "as text; a number format is not enough."
        )


def lookalike_ids(ids: Iterable[str]) -> list[list[str]]:
    """Sets of IDs that differ only in case, leading zeros, punctuation or a `sub-` prefix."""
    alike: dict[tuple[str, ...], list[str]] = {}
    for person in sorted(set(ids)):
        alike.setdefault(_id_key(person), []).append(person)
    return [spellings for spellings in alike.values() if len(spellings) > 1]


def _id_key(participant: str) -> tuple[str, ...]:
    bare = re.sub(r"^sub(ject|j)?|[.,]0+$", "", cells.plain(participant))
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", bare)) or (participant,)
