"""The `data` and `groups` sections, and subsets of the cohort that they describe."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from flexfit.config.section import OneOrMore, Section
from flexfit.config.task import TaskDesign


def _as_text(value: Any) -> Any:
    # YAML reads `null` as nothing, but in a table it is one more way to write an empty cell.
    if value is None:
        return ""
    return str(value) if isinstance(value, bool | Path) else value


type Text = Annotated[str, BeforeValidator(_as_text)]
type Codes = Annotated[OneOrMore[Text], Field(min_length=1)]
type Coding = Annotated[list[Codes], Field(min_length=2, max_length=8)]
type MissingValues = OneOrMore[Text] | dict[str, OneOrMore[Text]]
type Suspicion = Literal[
    "swapped_outcomes",
    "outcome_is_accuracy",
    "outcome_is_option",
    "choice_is_accuracy",
    "choice_is_side",
    "duplicate_participants",
    "unmarked_misses",
    "merged_sessions",
    "restless_correct_option",
    "one_sided_feedback",
    "repeated_rows",
    "short_runs",
    "missing_code",
]


class Columns(Section):
    """Which of your columns plays each role. Letter case does not matter, and a `{field}` of the
    file pattern counts as a column. Set a role to `null` to ignore a column of its name."""

    participant: OneOrMore[str] = Field(default=["participant"], min_length=1)
    """The participant's ID. Several columns are joined with `_`."""
    choice: str | None = "choice"
    """The option chosen, or the side or key if `side_of_a` or `side_of_correct` is given.
    Not needed where `correct` and the correct option are known."""
    outcome: str | None = "outcome"
    """The feedback: a win or a loss, or an amount. Not needed with `rewarded_option`."""
    rewarded_option: str | None = None
    """The one option that paid on this trial, whichever was chosen."""
    correct_option: str | None = "correct_option"
    """The option that wins more often on this trial. Optional."""
    correct: str | None = None
    """Whether the choice was the correct option (not whether it won)."""
    side_of_a: str | None = None
    """The side or key of option A on this trial."""
    side_of_correct: str | None = None
    """The side or key of the correct option on this trial."""
    trial: str | None = "trial"
    """The trial's number. Without it, trials are taken in row order."""
    run: OneOrMore[str] = []
    """Columns that mark runs. Each starts afresh, unless it is in `carry_over`."""
    condition: OneOrMore[str] = []
    """Within-participant conditions; several columns are crossed. Each starts afresh, unless
    it is in `carry_over`."""
    onset: str | None = "onset"
    """The trial's onset, copied to the regressors. Optional."""
    duration: str | None = "duration"
    """The trial's duration, copied to the regressors. Optional."""
    rt: str | None = "rt"
    """The reaction time. Optional."""

    @model_validator(mode="before")
    @classmethod
    def _outcome_only_if_named(cls, given: Any) -> Any:
        paid = isinstance(given, dict) and given.get("rewarded_option")
        return {"outcome": None} | given if paid else given

    @property
    def sided(self) -> bool:
        """Whether the choice is written as a side or key."""
        return bool(self.side_of_a or self.side_of_correct)

    @model_validator(mode="after")
    def _one_way_to_the_choice(self) -> Self:
        if not (self.outcome or self.rewarded_option):
            raise ValueError("name the column of the outcome, or of the rewarded_option.")
        if self.side_of_a and self.side_of_correct:
            raise ValueError("give either side_of_a or side_of_correct, not both.")
        if self.choice is None and (self.sided or not self.correct):
            raise ValueError("name the choice column, or give only `correct` in its place.")
        return self


class Feedback(Section):
    """The codes of a win and of a loss."""

    win: Codes
    """The code, or codes, of a win."""
    loss: Codes
    """The code, or codes, of a loss or an omitted reward."""


class Outcomes(Section):
    """How feedback is written: as codes (`win` and `loss`), or as amounts (`win_above`)."""

    win: OneOrMore[Text] = []
    """The code, or codes, of a win. Models learn from it as +1."""
    loss: OneOrMore[Text] = []
    """The code, or codes, of a loss or an omitted reward. Models learn from it as −1."""
    by_condition: dict[str, Feedback] = {}
    """Conditions with codes of their own, as in `{avoid: {win: 0, loss: -1}}`. Name a level of
    a condition column, or crossed levels joined by `/`."""
    win_above: float | None = None
    """Read amounts, of which those above this are wins. Models learn from (amount − win_above)
    / scale."""
    scale: PositiveFloat | None = None
    """The amount that counts as 1. By default, the greatest distance of any from `win_above`."""

    @model_validator(mode="after")
    def _codes_or_amounts(self) -> Self:
        if self.win_above is None and (self.scale or not (self.win and self.loss)):
            raise ValueError("give both win and loss or, for amounts, win_above and any scale.")
        if self.win_above is not None and (self.win or self.loss or self.by_condition):
            raise ValueError("win_above reads amounts, so remove win, loss and by_condition.")
        return self


class Range(Section):
    """A range of numbers that includes its ends."""

    min: float | None = None
    """The lowest value allowed."""
    max: float | None = None
    """The highest value allowed."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max.")
        return self

    def __str__(self) -> str:
        if self.min is None:
            return f"at most {self.max:g}"
        return f"at least {self.min:g}" if self.max is None else f"{self.min:g} to {self.max:g}"


class ExclusionRules(Section):
    """Rules that exclude participants. Each exclusion is logged with the rules that it met."""

    trials_below: PositiveInt | None = None
    """Fewer trials than this in all, misses included."""
    lacks_condition: bool = False
    """No answered trial in one of the conditions."""
    one_option: bool | None = None
    """The same option or key on every answered trial. By default this excludes those who
    answered 20 trials or more, `true` excludes them all, and `false` keeps them."""
    missed_above: float | None = Field(default=None, ge=0, lt=1)
    """More than this share of trials missed."""
    outside: dict[str, Range] = {}
    """A covariate outside its range, as in `{iq: {min: 75}}`. A missing value is not outside."""
    missing: OneOrMore[str] = []
    """No value in one of these columns."""


class Source(Section):
    """What every task's files share: who is in them, and which rows count."""

    participants: Path | None = None
    """A table with a row per participant: groups, covariates and scales."""
    missed_when: dict[str, Codes | Range] = {}
    """Values that mark a missed trial, in any of these columns, or a range such as
    `{rt: {min: 2000}}`. An empty, NA or NaN choice is always a miss."""
    keep_rows: dict[str, Codes] = {}
    """Keep only rows with these values, in all of these columns, before anything else. `"*"`
    stands for any value that is not missing."""
    missing_values: MissingValues = []
    """Your own codes for a missing group, covariate or scale: by column, as in `{age: 99}`, or
    a list for all columns."""
    exclude: dict[str, Text] = {}
    """Participants to leave out before validation, as `ID: reason`."""
    exclude_if: ExclusionRules = ExclusionRules()
    """Rules that exclude participants."""
    accept: OneOrMore[Suspicion] = []
    """Checks to overrule, once you have seen that the data are right."""
    header: list[str] | None = Field(default=None, min_length=2)
    """Names for all columns, in order, where the trial files have no header row."""
    trials_sheet: str | None = None
    """The sheet that holds the trials, where several of a workbook's could."""
    participants_sheet: str | None = None
    """The sheet that holds the participants, where several of a workbook's could."""
    participants_id: OneOrMore[str] = []
    """The ID column of the participants table, if it differs from `columns.participant`."""

    def miss_codes(self, column: str) -> list[str]:
        """The codes, if any, that `missed_when` lists under this name."""
        codes = self.missed_when.get(column, [])
        return [] if isinstance(codes, Range) else codes


class Data(Source):
    """Where the trials are and how they are written."""

    trials: Text = Field(min_length=1)
    """A file, a glob, or a pattern whose `{fields}` become columns. `{participant}` is the ID."""
    columns: Columns = Columns()
    """Your column for each role."""
    options: Coding | Literal["per_run"] = [["1"], ["2"]]
    """How the two to eight options (A, B and so on) are written. Codes match by value (`1.0` is
    `1`) and ignore case. Write `per_run` if each run has its own; A is then the first in natural
    order, and `task.options` says how many there are."""
    outcomes: Outcomes = Outcomes(win=["1"], loss=["0"])
    """How feedback is written."""
    codings: dict[str, Coding] = {}
    """Columns with their own codes: the options in order, right and wrong, or the two sides."""
    inputs: dict[str, Codes] = {}
    """Numbers that a model's card reads on each trial, such as the reward on offer. Give each
    name a column per option, in the order of `options`, or one column for all. `magnitude` is
    divided by its largest value, if that is above 1."""
    carry_over: OneOrMore[str] = []
    """The columns of `columns.condition` or `columns.run` whose changes do not restart the learner.
    Such conditions come as the trials do, and such runs in the natural order of their labels."""
    condition_levels: dict[str, list[Text]] = {}
    """The order of each condition column's levels. The default is natural order."""

    @model_validator(mode="after")
    def _levels_of_conditions(self) -> Self:
        _check_levels("condition_levels", self.condition_levels, self.columns.condition)
        for column in self.carry_over:
            if (column in self.columns.condition) == (column in self.columns.run):
                raise ValueError(
                    f"`carry_over` names {column!r}, so list it in just one of `columns.condition` "
                    "and `columns.run`."
                )
        return self

    @model_validator(mode="after")
    def _sides_need_named_options(self) -> Self:
        if self.options == "per_run" and self.columns.sided:
            raise ValueError("`options: per_run` needs the chosen option itself, not its side.")
        return self

    @model_validator(mode="after")
    def _inputs_have_their_own_names(self) -> Self:
        for name in self.inputs:
            if not (name.isidentifier() and name.isascii()):
                raise ValueError(f"inputs: name {name!r} with letters, digits and `_` only.")
            if name == "paid":
                raise ValueError("inputs: give the option that paid as columns.rewarded_option.")
            if name == "side" and self.columns.sided:
                raise ValueError("inputs: `columns` gives the sides already; remove `side`.")
        return self

    @model_validator(mode="after")
    def _amounts_have_a_column(self) -> Self:
        if self.outcomes.win_above is not None and not self.columns.outcome:
            raise ValueError("outcomes.win_above needs the column of amounts in columns.outcome.")
        return self

    @property
    def supplied(self) -> list[str]:
        """The names of all inputs that these data give a model."""
        implied = {"paid": self.columns.rewarded_option, "side": self.columns.sided}
        return [*self.inputs, *(name for name, given in implied.items() if given)]

    def option_count(self, task: TaskDesign | None) -> int:
        return ((task and task.options) or 2) if self.options == "per_run" else len(self.options)


class Groups(Section):
    """How participants divide into separately fitted groups. The default is one group, `all`."""

    by: OneOrMore[str] = []
    """Columns whose combinations are the groups."""
    contrast: dict[str, Annotated[list[Text], Field(min_length=2)]] = {}
    """Levels to contrast, first minus second, within each combination of the other columns.
    Three or more levels give all pairs, earlier minus later."""
    order: dict[str, list[Text]] = {}
    """The order of another column's levels in tables and figures. The default is alphabetical."""

    @model_validator(mode="after")
    def _contrasts_of_groups(self) -> Self:
        if len({column.casefold() for column in self.by}) < len(self.by):
            raise ValueError("`by` lists a column twice.")
        _check_levels("contrast", self.contrast, self.by)
        _check_levels("order", self.order, self.by)
        return self

    def first_levels(self, column: str) -> list[str]:
        """The levels that come before the alphabetical rest. A contrast's order keeps its sign."""
        return [*self.contrast.get(column, []), *self.order.get(column, [])]


def _check_levels(key: str, levels: dict[str, list[str]], columns: list[str]) -> None:
    for column, listed in levels.items():
        if column not in columns:
            home = "by" if key in ("contrast", "order") else "columns.condition"
            raise ValueError(f"`{key}` names {column!r}, which is not in `{home}` {columns}.")
        if len(set(listed)) < len(listed):
            raise ValueError(f"`{key}` lists a level of {column!r} twice.")


class Match(Section):
    """One-to-one matching of the contrasted levels, within each stratum."""

    column: str
    """The covariate to match on."""
    caliper: PositiveFloat = 0.2
    """The most that partners may differ, in SDs of the covariate within their stratum."""


class Subset(Section):
    """A part of the cohort."""

    where: dict[str, Range | Codes] = {}
    """Keep people who have one of these values, or a number within `{min, max}`, in each column.
    A missing value does not qualify."""
    only_in: dict[str, Codes] = {}
    """Apply `where` only to people with these values, and keep everyone else."""
    match: Match | None = None
    """Then keep only a matched subsample."""

    @model_validator(mode="after")
    def _something_to_limit(self) -> Self:
        if self.only_in and not self.where:
            raise ValueError("only_in limits `where`, so give `where` too.")
        return self
