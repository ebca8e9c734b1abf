"""The rows of all trial files as one table of text, less those that are not trials."""

from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from flexfit.config.data import Data
from flexfit.data import cells
from flexfit.data.cells import find_column, listing
from flexfit.data.files import find_files
from flexfit.data.notes import Note
from flexfit.data.problems import Problems
from flexfit.data.tables import MAX_CELLS, MAX_ROWS, read_table
from flexfit.errors import FlexfitError

_OPTIONAL_ROLES = ("correct_option", "trial", "onset", "duration", "rt")
_SIDES = ("side_of_a", "side_of_correct")
_ROLES = ("choice", "outcome", "rewarded_option", "correct", *_SIDES, *_OPTIONAL_ROLES)


@dataclass
class TrialRows:
    """Cells as text. The index of `table` points into `file` and `row`."""

    table: pd.DataFrame
    paths: list[Path]
    file: np.ndarray
    row: np.ndarray
    participant: pd.Series = field(init=False)
    seen: set[str] = field(default_factory=set)
    """Every ID in the files, even if none of its rows is kept."""
    notes: list[Note] = field(default_factory=list)
    file_notes: list[str] = field(default_factory=list)
    codings: list[str] = field(default_factory=list)

    def locate(self, index: int) -> str:
        return f"{self.paths[self.file[index]]}, row {self.row[index]}"

    def has(self, column: str | None) -> bool:
        return column is not None and find_column(self.table.columns, column) is not None

    def __getitem__(self, column: str | None) -> pd.Series:
        return self.table[find_column(self.table.columns, column or "")].rename(column)

    def __setitem__(self, column: str, values: pd.Series) -> None:
        self.table[find_column(self.table.columns, column) or column] = values

    def keep(self, kept: pd.Series) -> None:
        if not kept.all():
            self.table, self.participant = self.table[kept], self.participant[kept]


def role_columns(data: Data) -> dict[str, str]:
    """The column named for each role that takes one."""
    return {role: name for role in _ROLES if (name := getattr(data.columns, role))}


def read_rows(data: Data, problems: Problems) -> TrialRows:
    """The trials' rows from every file that can be read; the others add to `problems`."""
    files = find_files(data.trials)
    fields = list(next(iter(files.values())))
    id_columns = data.columns.participant
    skipped = set()
    if len(id_columns) == 1 and (id_field := find_column(fields, "participant")):
        id_columns = [id_field]
    if all(column in fields for column in id_columns):
        owner = {
            path: "_".join(cells.whole_id(found[column]) for column in id_columns)
            for path, found in files.items()
        }
        skipped = set(owner.values())
        files = {path: found for path, found in files.items() if owner[path] not in data.exclude}
    rows = _read_files(files, fields, id_columns, data, problems)
    parts = pd.DataFrame({column: rows[column] for column in id_columns})
    rows.participant = cells.join_ids(parts)
    nameless = (parts == "").any(axis=1)
    rows.seen = skipped | set(rows.participant[~nameless].unique())
    _keep_trials(rows, data)
    rows.keep(~rows.participant.isin(data.exclude))
    for column in id_columns:
        blank = rows[column][rows[column] == ""]
        problems += cells.complain(blank, rows.locate, "every trial needs its participant's ID.")
    rows.keep(~nameless[rows.table.index])
    if rows.table.empty:
        problems.append(f"{data.trials}: no trials are left to read.")
        problems.raise_any()
    return rows


def _read_files(
    files: dict[Path, dict[str, str]],
    fields: list[str],
    id_columns: list[str],
    data: Data,
    problems: Problems,
) -> TrialRows:
    roles, columns = role_columns(data), data.columns
    may_lack = [*_OPTIONAL_ROLES, *(["choice"] if columns.correct and not columns.sided else [])]
    optional = [role for role in may_lack if roles.get(role) == role]
    named = [name for role, name in roles.items() if role not in optional]
    named += [*id_columns, *columns.run, *columns.condition, *data.missed_when, *data.keep_rows]
    named += chain(*data.inputs.values())
    wanted = [name for name in dict.fromkeys(named) if not find_column(fields, name)]
    tables, failures, n_rows = {}, Problems(), 0
    spelling = {cells.name_key(name): name for name in [*optional, *wanted]}
    layouts: dict[tuple[str, ...], list[str]] = {}
    for path in files:
        with failures.gathering():
            table = read_table(
                path, wanted, optional=optional, header=data.header, sheet=data.trials_sheet
            )
            if (layout := tuple(table.columns)) not in layouts:
                layouts[layout] = _respell_columns(layout, spelling)
            table.columns = pd.Index(layouts[layout], dtype=object)
            tables[path] = table
            n_rows += len(table)
        if n_rows > (most := min(MAX_ROWS, MAX_CELLS // len(spelling))):
            raise FlexfitError(f"{data.trials}: the files have over {most:,} rows, the limit.")
    problems += _merge_alike(failures, list(files))
    if not tables:
        problems.raise_any()
        raise FlexfitError(f"{data.trials}: data.exclude leaves no file to read.")
    file = np.repeat(np.arange(len(tables)), [len(table) for table in tables.values()])
    row = np.concatenate([table.index for table in tables.values()])
    table = pd.concat(tables.values(), ignore_index=True)
    rows = TrialRows(table.fillna("") if len(layouts) > 1 else table, list(tables), file, row)
    for name in fields:
        values = np.array([files[path][name] for path in tables], dtype=object)[file]
        if rows.has(name) and (differs := (rows[name] != values).to_numpy()).any():
            rows.file_notes.append(
                f"The files' own column {name!r} is ignored: their paths give it. It differs in "
                f"{listing((rows.paths[i].name for i in np.unique(file[differs])), 4)}."
            )
        rows[name] = pd.Series(values, dtype=object)
    if empty := [path for path, table in tables.items() if table.empty]:
        rows.file_notes.append(f"These files have a header but no rows: {listing(empty)}.")
    gaps = np.flatnonzero((np.diff(row) > 1) & (np.diff(file) == 0))
    if len(gaps) and not rows.has(columns.trial):
        rows.file_notes.append(
            f"Empty rows or repeated headers were skipped, as after {rows.locate(int(gaps[0]))}. "
            "If an empty row is a missed trial, write NA as its choice."
        )
    return rows


def _respell_columns(layout: tuple[str, ...], spelling: dict[str, str]) -> list[str]:
    """One file's column names as earlier files spelled them, so that the columns line up."""
    names = [spelling.setdefault(cells.name_key(name), name) for name in layout]
    return [new if names.count(new) == 1 else old for old, new in zip(layout, names, strict=True)]


def _merge_alike(failures: list[str], paths: list[Path]) -> list[str]:
    """Say once what is wrong with many files, as when the config misspells a column."""
    known = {str(path) for path in paths}
    alike: dict[str, list[str]] = {}
    for failure in failures:
        path, _, fault = failure.partition(" has no column ")
        alike.setdefault(fault if path in known else failure, []).append(failure)
    return [
        first + (f" The same goes for {len(rest):,} more files." if rest else "")
        for first, *rest in alike.values()
    ]


def _keep_trials(rows: TrialRows, data: Data) -> None:
    for column, values in data.keep_rows.items():
        kept = cells.matches(rows[column], values)
        if "*" in values:
            kept |= ~cells.is_missing(rows[column])
        dropped = listing(map(repr, sorted(rows[column][~kept].unique())))
        if len(kept) and not kept.any():
            raise FlexfitError(
                f"data.keep_rows: no row has {column} {listing(values)}. It holds {dropped}."
            )
        if dropped:
            rows.notes.append(Note(f"keep_rows dropped {(~kept).sum():,} rows by their {column}"))
        rows.keep(kept)
