"""The whole config."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from flexfit.config.card_sorting import CardSorting
from flexfit.config.data import Data, Groups, Subset
from flexfit.config.models import Covariate, ModelChoice, ParameterSettings, Sampling
from flexfit.config.section import OneOrMore, Section
from flexfit.config.statistics import Correlations, MixedModels, ReplicationTests, Sample
from flexfit.config.task import TaskDesign
from flexfit.config.validation import Calibration, Power, Recovery

MAIN = "main"  # the analysis that variations are set beside
INNER_SPEECH = "inner_speech"  # the one model that is fitted to indices, and has no card


def _on_or_off(given: Any) -> Any:
    word = str(given).lower()
    return (
        {} if word in ("true", "yes", "on") else None if word in ("false", "no", "off") else given
    )


type Switch[T] = Annotated[T | None, BeforeValidator(_on_or_off)]


class Variation(Section):
    """A robustness analysis. What it does not mention stays as in the main analysis."""

    subset: Subset = Subset()
    """Who is kept."""
    groups: Groups | None = None
    """Other groups, for example collapsed over age."""
    covariates: OneOrMore[Covariate] | None = None
    """Other covariates; `[]` for none."""
    parameters: dict[str, ParameterSettings] = {}
    """Changes to every model that has the parameter, as in `{alpha: {fixed: 0}}`."""
    models: OneOrMore[str] = []
    """Which of the models to fit. By default all."""


class Config(Section):
    """The top level."""

    results: Path = Path("results")
    """The output folder. Give each cohort its own."""
    seed: int = Field(default=1, ge=0)
    """The source of every random number."""
    simulated: bool = False
    """Say at the top of the report that the data are simulated."""
    data: Data | None = None
    """The trials of a reversal-learning or two-armed bandit task."""
    groups: Groups = Groups()
    """The groups to fit and contrast."""
    task: TaskDesign | None = None
    """The task's design. Needed to derive the correct option, to simulate a task that reverses on
    a criterion, and for `power`."""
    models: Annotated[OneOrMore[ModelChoice], Field(min_length=1)] = [
        ModelChoice(name=name) for name in ("rw", "cu", "rp", "ewa")
    ]
    """The models to fit to every group. Card sorting has `inner_speech`, its default, and
    `attention`."""
    covariates: OneOrMore[Covariate] = []
    """Columns that get a slope on every parameter. Contrasts are then adjusted for them."""
    sampling: Sampling = Sampling()
    """How long the chains may run."""
    sample: Switch[Sample] = None
    """Describe the sample by group. This and the next three take `true` for their defaults."""
    mixed_models: Switch[MixedModels] = None
    """Mixed models of the behaviour measures."""
    correlations: Switch[Correlations] = None
    """Correlations between scales, behaviour and parameters."""
    replication_tests: Switch[ReplicationTests] = None
    """The papers' t and Mann-Whitney tests of participants' estimates, which are not valid."""
    model_selection: bool = False
    """Random-effects model selection."""
    optimal_parameters: bool = False
    """Search for the parameters that give the highest accuracy on the task."""
    regressors: bool = False
    """Write trial-by-trial regressors, as a table and as BIDS events files."""
    variations: dict[str, Variation] = {}
    """Robustness analyses, by name."""
    recovery: Recovery = Recovery()
    """Settings of the `recovery` target."""
    calibration: Calibration = Calibration()
    """Settings of the `calibrate` target."""
    power: Power | None = None
    """Settings of the `power` target."""
    card_sorting: CardSorting | None = None
    """Analyse the Wisconsin Card Sorting Test, in place of `data`."""

    @property
    def learners(self) -> list[ModelChoice]:
        """The models that are fitted trial by trial."""
        return [m for m in self.models if not (self.card_sorting and m.name == INNER_SPEECH)]

    @property
    def fits_indices(self) -> bool:
        return len(self.learners) < len(self.models)

    @property
    def applicable(self) -> set[str]:
        """The keys that this kind of study may have."""
        if self.card_sorting and not self.learners:
            return {"results", "seed", "simulated", "groups", "card_sorting", "models"}
        of_bandits = {"data", "task", "power", "optimal_parameters"}
        return set(Config.model_fields) - (of_bandits if self.card_sorting else set())

    @model_validator(mode="before")
    @classmethod
    def _card_sortings_model(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("card_sorting") and given.get("models") is None:
            return given | {"models": [INNER_SPEECH]}
        return given

    @model_validator(mode="after")
    def _one_task(self) -> Self:
        if others := self.model_fields_set - self.applicable:
            unless = "" if self.learners else " without a trial-level model such as `attention`"
            raise ValueError(f"{min(others)!r} does not apply to card_sorting{unless}; remove it.")
        if self.card_sorting and self.learners and not self.card_sorting.trials:
            raise ValueError(
                f"the model {self.learners[0].name!r} does not apply to card_sorting without "
                "`trials`, a row for each card."
            )
        if any(m not in [*self.learners, ModelChoice(name=INNER_SPEECH)] for m in self.models):
            raise ValueError(f"{INNER_SPEECH}'s settings belong in card_sorting.simulations.")
        if not (self.data or self.task or self.card_sorting):
            raise ValueError("add a `data` section that names your trial files.")
        if self.power and not self.task:
            raise ValueError("power needs a `task` section that describes the planned task.")
        if MAIN in self.variations:
            raise ValueError(f"a variation cannot be called {MAIN!r}; rename it.")
        if set("{}") & set(str(self.results)):
            raise ValueError("results cannot hold { or }, which Snakemake reads as a wildcard.")
        return self
