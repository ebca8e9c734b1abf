"""The `card_sorting` section: the Wisconsin Card Sorting Test and the agent fitted to it."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from flexfit.config.data import Source
from flexfit.config.section import OneOrMore, Section

type Share = Annotated[float, Field(ge=0, le=1)]
type Temperature = Annotated[float, Field(ge=0, le=10)]


class Procedure(Section):
    """How the test is given and scored, for people and model alike."""

    cards: int = Field(default=128, ge=10, le=255)
    """Cards after which the test ends; 64 for the short form."""
    categories: int = Field(default=6, ge=1, le=127)
    """Completed categories at which the test ends early."""
    run: int = Field(default=10, ge=2, le=255)
    """Correct sorts in a row that complete a category."""
    fms_after: int = Field(default=5, ge=1)
    """An error after at least this many correct sorts is a failure to maintain set. The clinical
    convention is 5; Granato et al.'s code uses 6."""

    @model_validator(mode="after")
    def _fms_is_possible(self) -> Self:
        if self.fms_after >= self.run:
            raise ValueError(f"fms_after must be less than run ({self.run}).")
        return self


class Ranges(Section):
    """Each parameter's lowest and highest value: its uniform prior, and where the search looks."""

    mu: tuple[Share, Share] = (0, 1)
    """μ, how far an error lowers the memory of the rule just used."""
    phi: tuple[Share, Share] = (0, 1)
    """φ, how fast memory decays to its baseline."""
    tau: tuple[Temperature, Temperature] = (0, 0.3)
    """τ, how randomly a rule is selected."""
    lambda_: tuple[Share, Share] = Field(default=(0, 1), alias="lambda")
    """λ, the strength of inner speech."""

    def bounds(self) -> dict[str, tuple[float, float]]:
        return self.model_dump(by_alias=True)

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if backwards := [name for name, (low, high) in self.bounds().items() if low >= high]:
            raise ValueError(f"write {', '.join(backwards)} as [lowest, highest].")
        return self


class Simulations(Section):
    """The table of simulations that serves every group."""

    ranges: Ranges = Ranges()
    """The parameters' ranges; the defaults are the paper's."""
    draws: int = Field(default=200_000, ge=100, le=10_000_000)
    """Parameter sets behind the posteriors. Raise it if a group's effective draws are too few."""
    sessions: int = Field(default=100, ge=10, le=10_000)
    """Sessions played with each of them. Keep it a few times the size of the largest group."""
    search_draws: int = Field(default=3000, ge=2, le=1_000_000)
    """Parameter sets in the paper's search for one best fit."""
    search_sessions: int = Field(default=30, ge=2, le=10_000)
    """Sessions for each of those, and the number of agents in the paper's tests."""


class SortingColumns(Section):
    """The user's name for each column. One named like its role needs no entry."""

    participant: OneOrMore[str] = Field(default=["participant"], min_length=1)
    """The participant's ID, in one column or several."""
    trial: str | None = None
    """The card's number, from 1. Without it, a column `trial`, or else the order of the rows."""
    choice: str = "choice"
    """The pile chosen. An empty choice is scored as a non-perseverative error."""
    correct: str | None = None
    """Recorded feedback (1 or 0), which gives each person's order of rules. By default any
    column of 1s and 0s that fits the cards, or that is called `correct`."""
    rule: str | None = None
    """The rule in force, as a dimension's name or number, for files without feedback. By
    default a column `rule`."""
    dimensions: tuple[str, str, str] = ("colour", "form", "size")
    """The columns that give the pile a card matches on each dimension, in the order in which
    the rules apply unless the files show another. They are in the trial files or in `deck`."""
    card: str | None = None
    """A column that names the whole card, as in `GreenTriangle1.jpg`, in place of the three."""
    onset: str | None = None
    """The card's onset, copied to the regressors."""
    duration: str | None = None
    """The card's duration, copied to the regressors."""
    indices: dict[Literal["CC", "TE", "PE", "NPE", "FMS"], str] = Field(default={})
    """The column of each index. In `summaries`, `_mean` and `_sd` follow the name."""
    n: str = "n"
    """The group's size, in `summaries`."""


class CardSorting(Source):
    """Card sorting in place of reversal learning. Give one of trials, indices and summaries."""

    trials: str | None = None
    """Files with a row per card sorted: a file, a glob, or a pattern with {fields}."""
    deck: str | None = None
    """The card sequence, if everyone had the same and the trial files lack it: a row per card
    and a column per dimension, or the other way round."""
    indices: str | None = None
    """Files with a row per person and a column per index (CC, TE, PE, NPE, FMS)."""
    summaries: str | None = None
    """A file with a row per group: its `groups.by` columns, `n`, `CC_mean`, `CC_sd` and so on."""
    columns: SortingColumns = SortingColumns()
    """The user's names for the columns."""
    piles: tuple[str, str, str, str] = ("1", "2", "3", "4")
    """How the four piles are written."""
    key_cards: dict[str, tuple[str, str, str, str]] = {}
    """For a dimension that is given in words, its value on each pile's key card, as in
    `{colour: [red, green, yellow, blue]}`."""
    procedure: Procedure = Procedure()
    """How the test is given and scored."""
    simulations: Simulations = Simulations()
    """The simulations behind the fits."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(bool(source) for source in (self.trials, self.indices, self.summaries)) != 1:
            raise ValueError("give exactly one of trials, indices and summaries.")
        if self.deck and not self.trials:
            raise ValueError("deck goes with trials; remove it.")
        if self.summaries and (self.participants or self.exclude):
            raise ValueError("summaries hold no individuals; remove participants and exclude.")
        if len(set(self.piles)) < len(self.piles):
            raise ValueError("piles must be four different codes.")
        for dimension, words in self.key_cards.items():
            if dimension not in self.columns.dimensions or len(set(words)) < len(words):
                raise ValueError(
                    f"key_cards.{dimension} must be one of columns.dimensions, with four "
                    "different words."
                )
        if len(set(self.columns.dimensions)) < len(self.columns.dimensions):
            raise ValueError("columns.dimensions must be three different columns.")
        return self

    def input_patterns(self) -> list[str]:
        """Every file or pattern of files that this section reads."""
        given = (self.trials, self.deck, self.indices, self.summaries, self.participants)
        return [str(pattern) for pattern in given if pattern]
