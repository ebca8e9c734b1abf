"""The validated cohort, which is all that later stages know of the user's files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import pandas as pd

from flexfit.config.card_sorting import Procedure
from flexfit.config.data import MissingValues
from flexfit.data.cells import find_column, listing, to_numbers
from flexfit.data.missing import codes_among_values, unlisted_codes
from flexfit.data.notes import Note
from flexfit.data.participants import OWN_GROUP, ParticipantTable
from flexfit.data.problems import Problems
from flexfit.data.trials import LETTERS, option_count, recoded
from flexfit.errors import FlexfitError, suggest


@dataclass(frozen=True)
class Cohort:
    """Tidy trials, and the people who did them."""

    trials: pd.DataFrame  # sorted by participant, series and trial, for `Trials.from_frame`
    participants: pd.DataFrame  # by ID: `group`, then the user's columns as text, NaN if missing
    conditions: pd.DataFrame = field(default_factory=pd.DataFrame)  # each label's levels, in order
    exclusions: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["participant", "reason"], dtype=str)
    )
    remarks: list[Note] = field(default_factory=list)  # which hold nobody's covariates
    # These stay out of the report, since a path can put an ID beside its diagnosis.
    file_notes: list[str] = field(default_factory=list)
    by: list[str] = field(default_factory=list)  # the columns that define the groups
    codings: list[str] = field(default_factory=list)  # how each column was read, in words
    tables: list[ParticipantTable] = field(default_factory=list)  # to regroup and to place errors
    missing_values: MissingValues = field(default_factory=list)
    accept: Sequence[str] = ()  # the checks that the config overrules
    procedure: Procedure | None = None  # of a card-sorting test

    @property
    def notes(self) -> list[str]:
        """The remarks with counts in place of IDs, for the report."""
        return [note.counted() for note in self.remarks]

    @property
    def named_notes(self) -> pd.DataFrame:
        """A row for each participant whom a remark concerns."""
        rows = [(person, note.text) for note in self.remarks for person in note.people]
        return pd.DataFrame(rows, columns=["participant", "note"], dtype=str)

    @property
    def groups(self) -> pd.DataFrame:
        """Indexed by label, sorted, with a column per `by` column."""
        levels = pd.DataFrame(
            {name: self.labels(name) for name in self.by}, self.participants.index
        )
        levels = levels.set_axis(pd.Index(self.participants["group"]).rename(None))
        return levels[~levels.index.duplicated()].sort_index()

    @property
    def n_excluded(self) -> int:
        """People whose trials were left out. `exclusions` also lists those who have none."""
        return int((~self.exclusions["reason"].str.endswith("no trials")).sum())

    def labels(self, column: str) -> pd.Series:
        """A column of `participants`, whatever its case. The user's own `group` comes first."""
        own = self.participants
        if OWN_GROUP in own:
            own = own.drop(columns="group").rename(columns={OWN_GROUP: "group"})
        name = find_column(own.columns, column)
        if name is None:
            raise FlexfitError(
                f"No column {column!r} has one value for each participant. "
                + suggest(column, own.columns)
            )
        return own[name].rename(column)

    def numbers(self, column: str) -> pd.Series:
        """A column of `participants` as floats, NaN where missing."""
        sources = [table for table in self.tables if find_column(table.values.columns, column)]
        labels = self.labels(column)
        advice = "Correct it, or list it in data.missing_values."
        if not sources:
            return to_numbers(labels, "participant {}".format, advice)
        table = sources[0]
        numbers = to_numbers(labels, table.locate, advice, table.values)
        # The whole table is judged, so that every subset of the cohort gets the same verdict.
        text = table.values[find_column(table.values.columns, column)].rename(column)
        problems = Problems(codes_among_values(text, self.missing_values, table.locate))
        if "missing_code" not in self.accept:
            problems += unlisted_codes(text, self.missing_values, table.locate)
        problems.raise_any()
        return numbers

    def without(self, reasons: Mapping[str, str]) -> Self:
        """The cohort less these participants, who join the exclusions with their reasons."""
        if not reasons:
            return self
        trials = self.trials[~self.trials["participant"].isin(reasons)].reset_index(drop=True)
        logged = pd.DataFrame(list(reasons.items()), columns=["participant", "reason"], dtype=str)
        exclusions = pd.concat([self.exclusions, logged])
        return replace(
            self,
            trials=trials.assign(series=pd.factorize(trials["series"])[0]),
            participants=self.participants.drop(list(reasons), errors="ignore"),
            tables=[table.without(list(reasons)) for table in self.tables],
            conditions=self.conditions[self.conditions.index.isin(trials["condition"].unique())],
            exclusions=exclusions.sort_values("participant", kind="stable", ignore_index=True),
        )

    def summary(self) -> str:
        """What was understood, for the user to check."""
        trials = self.trials
        sizes = self.participants["group"].value_counts().sort_index()
        lengths = trials.groupby("series").size()
        span = " to ".join(f"{n:,}" for n in sorted({lengths.min(), lengths.max()}))
        missed = trials["choice"].isna()
        answered = trials[~missed]
        scored = answered.dropna(subset="correct_option")
        options = option_count(trials)
        chosen = recoded(answered["choice"], options)
        shown = LETTERS[: 1 if options == 2 else options]
        shares = (f"{letter}: {(chosen == k).mean():.1%}" for k, letter in enumerate(shown, 1))
        lines = [
            f"Participants: {len(self.participants):,} ({listing(self.participants.index, 4)})",
            f"Groups: {listing((f'{group} ({n:,})' for group, n in sizes.items()), 24)}",
            f"Conditions: {listing(self.conditions.index, 24) or 'none'}",
            f"Trials: {len(trials):,}, in {len(lengths):,} series of {span}",
            f"Missed: {missed.sum():,} ({missed.mean():.1%})",
            f"Chose {', '.join(shares)}",
            f"Won: {(answered['outcome'] > 0).mean():.1%}",
            f"Correct: {(scored['choice'] == scored['correct_option']).mean():.1%}"
            if len(scored)
            else "Correct: unknown, so accuracy is left out",
            *self.codings,
            f"Excluded: {self.n_excluded:,}",
        ]
        for reason, people in list(self.exclusions.groupby("reason")["participant"])[:20]:
            lines.append(f"  {reason}: {listing(people)}")
        notes = [*self.file_notes, *(note.named() for note in self.remarks)]
        return "\n".join([*lines, *(f"Note: {note}" for note in notes)])
