"""Populations to simulate: for `flexfit simulate`, and for planning a study."""

from typing import Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from flexfit.config.models import ModelChoice
from flexfit.config.section import Section
from flexfit.config.task import TaskDesign


class Spread(Section):
    """A parameter's distribution over people, on its natural scale."""

    mean: float
    """The population mean."""
    sd: PositiveFloat
    """The population SD."""
    by_condition: dict[str, float] = {}
    """The mean in conditions where it differs."""


class Score(Section):
    """A normally distributed covariate or scale."""

    mean: float
    sd: NonNegativeFloat
    min: float | None = None
    max: float | None = None
    digits: int = Field(default=0, ge=-15, le=15)
    missing: float = Field(default=0, ge=0, le=1)
    correlates: dict[str, float] = {}
    """Correlations with parameters, on the probit scale."""


class SimulatedGroup(Section):
    labels: dict[str, str] = {}
    size: int = Field(ge=1, le=100_000)
    model: ModelChoice
    parameters: dict[str, Spread]
    scores: dict[str, Score] = {}
    categories: dict[str, dict[str, PositiveFloat]] = {}
    """For each column, the relative frequency of each level."""


class Runs(Section):
    """What each simulated person does."""

    conditions: list[str] = Field(default=[], max_length=12)
    """The conditions that everyone does, each in a run of the task."""
    carry_over: bool = False
    """Make the conditions equal blocks of one run instead, in their order, with no fresh start."""
    condition_correlation: float = Field(default=0.7, ge=0, le=1)
    """Between a person's levels of a parameter in two conditions."""
    inputs: dict[str, tuple[float, float]] = {}
    """The lowest and highest value of each input that the model reads, as in `{magnitude: [0, 1]}`.
    Each option draws its own on each trial."""

    @model_validator(mode="after")
    def _distinct_conditions(self) -> Self:
        if len(set(self.conditions)) < len(self.conditions):
            raise ValueError("conditions lists one twice.")
        if self.carry_over and len(self.conditions) < 2:
            raise ValueError("carry_over needs two or more conditions.")
        return self


class Simulation(Runs):
    """A cohort to simulate."""

    task: TaskDesign
    groups: list[SimulatedGroup] = Field(min_length=1)
    ratings: dict[str, Score] = {}
    """A rating to simulate in each condition."""
    seed: int = Field(default=1, ge=0)
