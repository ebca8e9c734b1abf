"""The sections that switch on classical statistics."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from flexfit.config.section import OneOrMore, Section


class Sample(Section):
    """A table of the sample by group, with tests of whether the groups differ."""

    numeric: OneOrMore[str] = []
    """Participant columns to give as mean and SD: age, IQ, symptom scales."""
    categorical: OneOrMore[str] = []
    """Participant columns to give as counts: sex, site, medication."""
    behaviour: bool = True
    """Also describe the behaviour measures, and reaction times where the files have them."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        _refuse_repeats([*self.numeric, *self.categorical])
        return self


class ParticipantFile(Section):
    """A table of the user's with several rows for each participant."""

    file: Path
    """The table, in any format that the trial files may have."""
    participant: OneOrMore[str] = Field(default=["participant"], min_length=1)
    """Its column of participant IDs (a list, where an ID takes several columns)."""
    missing: OneOrMore[str] = []
    """Codes for a missing value, besides an empty cell, NA, N/A and NaN."""


class MeasureFile(ParticipantFile):
    """Further measures for the mixed models, such as ratings given in each condition."""

    measures: OneOrMore[str] = Field(min_length=1)
    """Numeric columns, each of which gets a model."""
    within: OneOrMore[str] = []
    """Columns that vary within a participant: the condition, and any other such as valence.
    Rows that agree on all of them are averaged."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        _refuse_repeats([*self.participant, *self.within, *self.measures])
        return self


class OrderFile(ParticipantFile):
    """A table that says when each participant did each condition."""

    condition: OneOrMore[str] = Field(default=["condition"], min_length=1)
    """Its column of conditions (a list, for crossed conditions)."""
    position: str
    """Its numeric column of positions: 1 for the condition done first, and so on."""


class MixedModels(Section):
    """A linear mixed model of each measure on the group factors and repeated measures."""

    measures: OneOrMore[str] = []
    """Behaviour measures to model. By default, all that the data give except `error_rate`."""
    site: str | None = None
    """Participant column that gets a random intercept."""
    confounds: OneOrMore[str] = []
    """Numeric participant columns to adjust for."""
    categorical_confounds: OneOrMore[str] = []
    """Categorical participant columns to adjust for."""
    order: str | None = None
    """To test order effects, the participant column that lists each person's conditions in the
    order done, separated by `,`, `;` or `>`."""
    order_file: OrderFile | None = None
    """Or a table with a row for each participant and condition, which may be the trial table."""
    measure_files: OneOrMore[MeasureFile] = []
    """Tables of further measures to model."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.order and self.order_file:
            raise ValueError("give either order or order_file, not both.")
        site = [self.site] if self.site else []
        _refuse_repeats([*site, *self.confounds, *self.categorical_confounds])
        _refuse_repeats([*self.measures, *(m for f in self.measure_files for m in f.measures)])
        return self

    @property
    def input_files(self) -> list[Path]:
        """The files that these models read, besides the cohort's."""
        named = (f.file.expanduser() for f in [*self.measure_files, self.order_file] if f)
        return list(dict.fromkeys(named))


class Correlations(Section):
    """Spearman correlations within each fitted group."""

    scales: OneOrMore[str] = []
    """Numeric participant columns to correlate with behaviour and parameters."""
    groups: OneOrMore[str] = []
    """Groups to analyse, with their `by` values joined by `/`. By default, all."""
    measures: OneOrMore[str] = []
    """Behaviour measures to correlate. By default, all that the data give except `error_rate`."""
    parameters: OneOrMore[str] = []
    """Parameters to correlate, where a group's best model has them. By default, all."""
    control_for: OneOrMore[str] = []
    """Numeric participant columns. Each correlation with a scale is repeated with these
    partialled out."""
    conditions: Literal["average", "separate"] = "average"
    """Average each person's values over conditions, or correlate within each condition."""
    family: Literal["group", "all"] = "group"
    """Correct for the number of tests made in each group, or in all groups together."""
    threshold: float = Field(default=0.05, gt=0, lt=1)
    """The corrected p value below which a correlation is called significant."""
    show_individuals: bool = False
    """Draw a point for each person, not for bins of five or more. The report then shows
    individual people's scores."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for names in (self.scales, self.groups, self.measures, self.parameters, self.control_for):
            _refuse_repeats(names)
        return self


class ReplicationTests(Section):
    """The papers' tests on participants' estimates. They are invalid as inference."""

    models: OneOrMore[str] = []
    """Models whose estimates are tested. By default, all."""


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"{repeated[0]!r} is named twice; keep one.")
