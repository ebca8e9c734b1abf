"""Loads a cohort: every step from the user's files to validated trials, in order."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from flexfit.config.data import Data, Groups
from flexfit.config.task import TaskDesign
from flexfit.data import cells, participants
from flexfit.data.cells import listing
from flexfit.data.cohort import Cohort
from flexfit.data.exclusions import apply_rules, check_someone_is_left
from flexfit.data.layouts import fold_events, refuse_formula_errors
from flexfit.data.notes import Note
from flexfit.data.participants import ParticipantTable
from flexfit.data.problems import Problems
from flexfit.data.responses import check_options, read_responses
from flexfit.data.rows import TrialRows, read_rows, role_columns
from flexfit.data.series import arrange
from flexfit.data.structure import check_structure
from flexfit.data.suspicions import restless_note, suspicions
from flexfit.errors import suggest

type Reader = Callable[[TrialRows, pd.DataFrame, Problems], pd.DataFrame]
"""From the rows and their arranged trials to the tidy columns of another task's responses."""


def load_cohort(
    data: Data,
    groups: Groups | None = None,
    task: TaskDesign | None = None,
    read: Reader | None = None,
) -> Cohort:
    """The cohort that the config describes, or a FlexfitError with all the problems found."""
    problems = Problems()
    with problems.gathering():
        cohort = _load(data, groups or Groups(), task, read, problems)
    problems.raise_any()
    return cohort


def _load(
    data: Data, groups: Groups, task: TaskDesign | None, read: Reader | None, problems: Problems
) -> Cohort:
    if not read:
        check_options(data, task)
    exclude = {cells.whole_id(person): reason for person, reason in data.exclude.items()}
    data = data.model_copy(update={"exclude": exclude})
    listed = None
    if data.participants:
        with problems.gathering():
            listed = participants.read_participants(
                data.participants.expanduser(),
                data.participants_id or data.columns.participant,
                data.participants_sheet,
                skip=data.exclude,
            )
    table_failed = bool(problems)
    if table_failed and not data.participants_id and " has no column " in problems[-1]:
        problems[-1] += " Name its ID column in data.participants_id."
    rows = read_rows(data, problems)
    all_read = not problems
    refuse_formula_errors(rows, data)
    data = data if read else fold_events(rows, data)
    trials, conditions = arrange(rows, data, problems)
    responses = (
        read(rows, trials, problems) if read else read_responses(trials, rows, data, task, problems)
    )
    trials = trials.join([responses, _copied(rows, data, problems)])
    if not (problems or read):
        problems += check_structure(trials, rows, data)

    ids = set(trials["participant"].unique())
    tables = [*([listed] if listed else []), _trial_covariates(rows, data, groups, problems)]
    _check_ids(rows, listed, data, problems)
    if isinstance(data.missing_values, dict) and not table_failed:
        names = [name for table in tables for name in table.values.columns]
        problems += [
            f"data.missing_values: participants have no {name!r}. {suggest(name, names)}"
            for name in data.missing_values
            if not cells.find_column(names, name)
        ]
    people = participants.join_participants(ids, tables, None, data.missing_values)
    absent = {person: "no trials" for person in rows.seen - ids}
    if not table_failed:
        # Those whom the config excludes for want of a group need none.
        for column in data.exclude_if.missing:
            if cells.find_column(groups.by, column):
                lacking = ids - participants.with_a_level(tables, column, data.missing_values)
                absent |= dict.fromkeys(lacking, f"{column} is missing")
        # A level may seem absent only because its files could not be read.
        grouping = groups if all_read else Groups(by=groups.by)
        with problems.gathering():
            kept = ids - set(absent)
            people = participants.join_participants(kept, tables, grouping, data.missing_values)
    trials.insert(1, "group", trials["participant"].map(people["group"]))

    cohort = Cohort(
        trials.reset_index(drop=True),
        people,
        conditions,
        by=groups.by,
        codings=rows.codings,
        tables=tables,
        missing_values=data.missing_values,
        accept=data.accept,
    )
    if listed:
        unseen = set(listed.values.index) - rows.seen
        absent |= dict.fromkeys(unseen, "in the participants table, but has no trials")
    absent |= {
        person: reason or "listed in data.exclude"
        for person, reason in data.exclude.items()
        if person in rows.seen
    }
    cohort = cohort.without(absent)
    if not table_failed:
        cohort = apply_rules(cohort, data.exclude_if, problems)
    if not problems:
        problems += check_someone_is_left(cohort, groups)
    notes = []
    if not read:
        problems += suspicions(cohort.trials, data)
        notes = _notes(cohort) + restless_note(cohort.trials)
    return replace(
        cohort, remarks=[*rows.notes, *cohort.remarks, *notes], file_notes=rows.file_notes
    )


def _copied(rows: TrialRows, data: Data, problems: Problems) -> pd.DataFrame:
    """What the regressors take over from each row: its times, its file and BIDS's trial type."""
    timings = pd.DataFrame(np.nan, index=rows.table.index, columns=["onset", "duration", "rt"])
    for role in timings.columns:
        if not rows.has(column := getattr(data.columns, role)):
            continue
        text = rows[column]
        for marker in data.missed_when:
            codes = data.miss_codes(marker)
            # A word that marks a miss, such as "timeout", may stand in place of any time.
            words = [code for code in codes if isinstance(cells.code_key(code), str)]
            own = cells.find_column([marker], column)
            text = text.mask(cells.matches(text, codes if own else words), "")
        with problems.gathering():
            advice = f"Correct it, or set data.columns.{role} to null."
            timings[role] = cells.to_numbers(text, rows.locate, advice, rows.table)
    if rows.has("trial_type"):
        timings["trial_type"] = rows["trial_type"].astype(str)
    paths = np.array([str(path) for path in rows.paths], dtype=object)
    return timings.assign(file=pd.array(paths[rows.file[timings.index]], dtype=str))


def _trial_covariates(
    rows: TrialRows, data: Data, groups: Groups, problems: Problems
) -> ParticipantTable:
    """The trial files' columns that describe participants rather than trials."""
    columns = data.columns
    roles = [*role_columns(data).values(), *columns.run, *columns.condition, "participant"]
    roles += columns.participant if len(columns.participant) == 1 else []
    taken = set(map(cells.name_key, roles)) - set(map(cells.name_key, groups.by))
    spare = [name for name in rows.table.columns if cells.name_key(name) not in taken]
    table = participants.constant_columns(rows.table[spare], rows.participant, rows.locate)
    for column in groups.by:
        if rows.has(column) and not cells.find_column(table.values.columns, column):
            given = rows[column][rows[column] != ""]
            first = given.groupby(rows.participant).transform("first")
            fault = (
                "the participant's earlier rows give another group. Correct it, or if it varies "
                "within participants, move it from groups.by to data.columns.condition."
            )
            problems += cells.complain(given[given != first], rows.locate, fault)
            table.values[column] = first.groupby(rows.participant).first()
    return table


def _check_ids(
    rows: TrialRows, listed: ParticipantTable | None, data: Data, problems: Problems
) -> None:
    known = set(listed.values.index) if listed else set()
    kept = rows.seen - set(data.exclude)
    with problems.gathering():
        participants.check_ids(rows.seen, data.exclude, "data.exclude")
    with problems.gathering():
        participants.check_ids(kept, known, str(data.participants))
    if listed and kept.isdisjoint(known):
        problems.append(
            f"No ID of {data.participants} ({listing(sorted(known), 3)}) is an ID of the trials "
            f"({listing(sorted(kept), 3)}). Check data.participants_id and the file pattern."
        )
    problems += _mistaken_exclusions(data.exclude, rows.seen | known)
    concerned = {
        "Listed in data.exclude, but not in the files": set(data.exclude) - rows.seen - known,
        "The participants table has no row for": kept - known if listed else set(),
        "Similar IDs count as different people": set(chain(*participants.lookalike_ids(kept))),
    }
    rows.notes += [Note(fact, sorted(people)) for fact, people in concerned.items() if people]


def _mistaken_exclusions(exclude: dict[str, str], ids: set[str]) -> Iterator[str]:
    """An ID that no file has is fine if its data were deleted, unless it looks like a slip."""
    numbers = {re.sub(r"\D", "", person).lstrip("0"): person for person in ids - set(exclude)}
    for person in sorted(set(exclude) - ids):
        if not exclude[person]:
            yield (
                f"data.exclude: {person!r} has no reason and is nobody's ID. If it is the rest of "
                'a reason with a comma, quote that reason, as in {s03: "ill, then withdrew"}.'
            )
        elif person.isdecimal() and (meant := numbers.get(person.lstrip("0"))):
            yield f"data.exclude: nobody has the ID {person!r}. Did you mean {meant!r}?"


def _notes(cohort: Cohort) -> list[Note]:
    trials = cohort.trials
    people, series = trials.groupby("participant"), trials.groupby("series")
    known = people["correct_option"].count() > 0
    concerned = {
        "Missed every trial of a run, which informs no fit": (
            (series["choice"].transform("count") == 0).groupby(trials["participant"]).any()
        ),
        "Chose one option throughout, and kept": people["choice"].nunique() == 1,
        "The correct option is unknown": ~known & known.any(),
        "Lack a condition, and kept": people["condition"].nunique() < len(cohort.conditions),
        "Onsets go back in time within a run (if the task restarted, set data.columns.run)": (
            (trials.groupby(["series", "run"])["onset"].diff() < 0)
            .groupby(trials["participant"])
            .any()
        ),
    }
    notes = [Note(fact, who.index[who]) for fact, who in concerned.items() if who.any()]
    if any("NA" in group.split("/") for group in cohort.participants["group"].unique()):
        fact = "NA counts as a group. If it means missing, list it in data.missing_values"
        notes.append(Note(fact))
    return notes
