"""The `models`, `covariates` and `sampling` sections."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, PositiveFloat, model_validator

from flexfit.config.section import OneOrMore, Section


class ParameterSettings(Section):
    """A parameter's range, design and priors. Keys left out keep the model's own values."""

    range: tuple[float, float] = (0, 1)
    """Lowest and highest value."""
    fixed: float | None = None
    """Hold the parameter at this value for everyone. `null` frees one that the model fixes."""
    same_as: str | None = None
    """Another parameter that takes this one's place, so that the model has one for both."""
    by: OneOrMore[str] | None = None
    """The condition columns by which it varies, by default all. With `[]`, each person has one
    value for all conditions."""
    mu_location: float = 0
    """Mean of the normal prior on the population's centre μ, on the probit scale."""
    mu_scale: PositiveFloat = 1
    """SD of that prior."""
    sigma_scale: PositiveFloat = 1
    """Scale of the half-normal prior on the population's spread σ, on the probit scale."""
    slope_scale: PositiveFloat = 0.5
    """SD of the normal prior on each covariate's slope, per SD of the covariate."""

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError("range must be [lowest, highest]; use `fixed` for a single value.")
        return self


class ModelChoice(Section):
    """A model to fit: a built-in name, a variant of one, or your own."""

    name: str = Field(min_length=1)
    """The model's name in the results. A plain entry such as `cu` is short for `name: cu`.
    `rp+stickiness` or `rw+guessing` adds a part to a learner."""
    base: str | None = None
    """The model that this one varies: one from docs/models.md, or one of yours listed above it,
    with any parts, as in `rp+stickiness`."""
    card: Path | None = None
    """The YAML card of your own model, which holds its equations."""
    parameters: dict[str, ParameterSettings] = {}
    """Changes to ranges, designs and priors, by parameter. They need no new compile."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.base and self.card:
            raise ValueError("give either base or card, not both.")
        return self


class Covariate(Section):
    """A column of the participants table that enters the hierarchy as a slope."""

    column: str
    """The column. A plain entry such as `iq` is short for `column: iq`."""
    categorical: bool | None = None
    """Whether the values name categories, each of which is compared with the first. By default
    text does and numbers do not, but a column of a few whole numbers must say."""
    centre: float | None = None
    """The value that counts as zero. By default the mean over all groups."""
    scale: PositiveFloat | None = None
    """The unit of the slope. By default the SD over all groups."""

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return {"column": given} if isinstance(given, str) else given

    @property
    def has_units(self) -> bool:
        return self.centre is not None or self.scale is not None

    @model_validator(mode="after")
    def _categories_have_no_units(self) -> Self:
        if self.categorical and self.has_units:
            raise ValueError("categories have no centre or scale; remove them.")
        return self


class Sampling(Section):
    """How long the four chains run. The convergence standard is not a setting."""

    draws: int = Field(default=1000, ge=50, le=2000)
    """Draws per chain in the first round."""
    max_rounds: int = Field(default=8, ge=1, le=12)
    """Most rounds of sampling. Each further round doubles the chains. Chains that diverge may
    start again as often, with shorter steps."""
    max_refits: int = Field(default=12, ge=0, le=20_000)
    """Most participants per fit whose score may be mended by refitting without them."""
