"""The sections behind the `recovery`, `calibrate` and `power` targets."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from flexfit.config.section import OneOrMore, Section
from flexfit.config.simulation import Runs, Spread


def _both_groups(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else (given, given)


type Replicates = Annotated[int, Field(ge=1, le=10_000)]
type GroupSize = Annotated[int, Field(ge=3, le=20_000)]
type GroupSizes = Annotated[tuple[GroupSize, GroupSize], BeforeValidator(_both_groups)]


class Recovery(Section):
    """Simulate from each fitted model, then fit every model to the simulation."""

    replicates: Replicates = 10
    """Simulated groups for each generating model."""
    groups: OneOrMore[str] = []
    """Groups whose size, trials and fitted populations are used. By default the smallest."""


class Calibration(Section):
    """Simulation-based calibration: draw from the prior, simulate, fit and rank the truth."""

    replicates: int = Field(default=200, ge=20, le=10_000)
    """Simulated groups for each model."""
    participants: GroupSize | None = None
    """People in each. By default as many as in the smallest group."""
    generate_from: dict[str, str] = {}
    """Simulate a model's data from another with the same parameters, as in `{rw: cu}`. The
    likelihood is then wrong, which shows that the test can fail."""


class Power(Runs):
    """A planned study of two groups on `task`. It needs no data."""

    model: str
    """The model, from `models`, that generates and is fitted."""
    population: dict[str, Spread]
    """The reference group's mean and SD of each free parameter."""
    effect: dict[str, float | dict[str, float]] = Field(min_length=1)
    """How much the other group's means differ, by parameter. For a difference in only some
    conditions, name them, as in `{eta: {volatile: 0.1}}`."""
    participants: OneOrMore[GroupSizes] = [(20, 20), (40, 40), (80, 80)]
    """Sizes to try: people per group, or `[other, reference]` for unequal groups."""
    trials: OneOrMore[Annotated[int, Field(gt=1, le=20_000)]] = []
    """Run lengths to try, with the reversals moved in proportion. By default the task's."""
    replicates: Replicates = 100
    """Simulated studies of each size and length, with the effect."""
    null_replicates: Replicates | None = None
    """The same without it. By default as many."""

    def shift(self, parameter: str, condition: str) -> float:
        effect = self.effect.get(parameter, 0)
        return effect.get(condition, 0) if isinstance(effect, dict) else effect

    @model_validator(mode="after")
    def _effects_of_the_population(self) -> Self:
        if unknown := self.effect.keys() - self.population.keys():
            raise ValueError(f"effect names {min(unknown)!r}, which population lacks.")
        named = {name for each in self.effect.values() if isinstance(each, dict) for name in each}
        if unknown := named - set(self.conditions):
            raise ValueError(f"effect names {min(unknown)!r}, which conditions lacks.")
        studies = self.replicates + (self.null_replicates or self.replicates)
        if (studies := studies * len(self.participants) * max(len(self.trials), 1)) > 100_000:
            raise ValueError(f"this asks for {studies:,} studies, and the limit is 100,000.")
        return self
