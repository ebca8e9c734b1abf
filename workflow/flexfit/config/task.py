"""The `task` section: the design that produces feedback."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from flexfit.config.section import OneOrMore, Section

type Count = Annotated[int, Field(ge=1, le=20_000)]


class Criterion(Section):
    """Reversals that wait for the participant to learn."""

    block_trials: tuple[Count, Count] = (6, 10)
    """Lowest and highest least length of a block; each block draws its own."""
    correct_in_a_row: Count = 3
    """Correct choices in a row that then trigger the reversal."""
    max_reversals: Count | None = 12
    """The run ends when this many reversals have been triggered. Write `null` if it does not."""


class TaskDesign(Section):
    """The task's design. Without it, simulations replay each participant's own schedule."""

    trials: int = Field(gt=1, le=20_000)
    """Trials in a run (the most, if `criterion` can end it early)."""
    options: int | None = Field(default=None, ge=2, le=8)
    """The number of options. The default is as many as `data.options` lists, or else two."""
    reversals_after: OneOrMore[PositiveInt] = []
    """Trials after which the correct option changes, counted from 1 within the run."""
    criterion: Criterion | None = None
    """Reverse on a learning criterion instead. This adds the measures of criterion tasks."""
    first_correct: Literal["a", "b", "first_choice"] | None = None
    """The option that is correct at the start. Needed to derive the correct option where the
    files lack it; simulations otherwise draw it at random."""
    win_probability: float = Field(default=0.8, gt=0.5, le=1)
    """Chance that the correct option wins. One of the others wins whenever it does not."""
    misleading_trials: list[PositiveInt] | None = None
    """For a fixed feedback sequence, the trials on which the incorrect option wins."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.criterion and self.reversals_after:
            raise ValueError("give either reversals_after or criterion, not both.")
        if self.criterion and self.criterion.block_trials[0] > self.criterion.block_trials[1]:
            raise ValueError("criterion.block_trials must be [lowest, highest].")
        if max([*self.reversals_after, *(self.misleading_trials or [])], default=0) > self.trials:
            raise ValueError(f"a listed trial lies past the run's {self.trials} trials.")
        return self
