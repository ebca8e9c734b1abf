"""A model is a card: a learner's equations and parameters, with any parts added to it."""

from collections.abc import Collection, Sequence
from functools import cache
from keyword import iskeyword
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, StringConstraints, model_validator

from flexfit.config.models import ModelChoice, ParameterSettings
from flexfit.config.section import OneOrMore, Section, read_yaml
from flexfit.errors import FlexfitError, suggest
from flexfit.locations import bundled
from flexfit.models import combining, graph
from flexfit.models.equations import BUILT_IN, Entry, Scope
from flexfit.models.learner import Learner, build_learner

type Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]

# Names of variables and dimensions in a stored fit, beside which each parameter has its own.
RESERVED = {"mu", "sigma", "slope", "correlation", "chain", "draw", "participant", "condition"}
RESERVED |= {"parameter", "quantity", "covariate", "guess_share"}
# The inputs that come from elsewhere than data.inputs.
SUPPLIED_BY = {
    "paid": "the option that paid on each trial, which a loss among more than two options does "
    "not reveal. Name its column as data.columns.rewarded_option",
    "side": "the side on which each option was shown. Name data.columns.side_of_a or "
    "side_of_correct, or a column for each option as data.inputs.side",
}


class Quantity(Section):
    symbol: str
    meaning: str
    explanation: str = ""
    nuisance: bool = False


class Parameter(Quantity, ParameterSettings):
    range: tuple[float, float]


class Derived(Quantity):
    formula: str


class GuessShare(Quantity):
    prior: tuple[PositiveFloat, PositiveFloat]  # the shapes of a beta distribution
    fixed: float | None = Field(default=None, gt=0, lt=1)


class Regressors(Section):
    """Expressions, read before the choice and after the update."""

    at_choice: dict[Name, str] = {}
    at_feedback: dict[Name, str] = {}


class Card(Section):
    """What learners and parts share. docs/your-model.md explains each key."""

    label: str
    title: str
    citation: str = ""
    advice: str = ""
    parameters: dict[Name, Parameter] = {}
    inputs: OneOrMore[Name] = []
    state: dict[Name, str] = {}
    shared: dict[Name, str] = {}
    predict: str = ""
    bias: str = "0"
    chance: str = ""
    update: str = ""
    guess_share: GuessShare | None = None
    regressors: Regressors = Regressors()
    file: Path

    def entry(self, *keys: str) -> Entry:
        """The equations under these keys."""
        found: Any = self
        for key in keys:
            found = dict(found)[key]
        return Entry(self.file, keys, found)


class Model(Card):
    """A learner plus parts. Its `parameters` and `guess_share` include theirs."""

    name: str
    value: str
    learnt: str = ""
    parts: list[Card] = []
    options: int = Field(default=2, ge=2, le=8)
    most_options: int = 8
    derived: dict[Name, Derived] = {}
    feedback_pair: tuple[str, str] | None = None
    optimise: list[str] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in [*self.optimise, *(self.feedback_pair or ())]:
            if name not in self.parameters:
                raise ValueError(f"no parameter {name!r}. {suggest(name, self.parameters)}")
        names = [*self.parameters, *self.derived]
        taken = [name for name in names if name in RESERVED]
        for card in self.cards:
            names += [*card.inputs, *card.state, *card.shared]
        taken += [n for n in names if n in BUILT_IN or names.count(n) > 1]
        taken += [name for name in names if iskeyword(name) and name != "lambda"]
        if taken:
            raise ValueError(f"the name {taken[0]!r} is taken; choose another, like {taken[0]}_.")
        if len(self.optimise) > 2:
            raise ValueError("optimise takes one or two parameters.")
        if not self.free:
            raise ValueError("every parameter is fixed; free at least one.")
        if self.options > self.most_options:
            raise ValueError(
                f"this model takes at most {self.most_options} options, but there are "
                f"{self.options}. Choose another, such as hgf_bandit, hmm or rw."
            )
        return self

    @property
    def cards(self) -> list[Card]:
        return [self, *self.parts]

    @property
    def learner(self) -> Learner:
        return _learner(self.model_dump_json())

    @property
    def needs(self) -> list[str]:
        """The inputs that it reads from data. Among more than two options, `paid` can be one."""
        learner = self.learner
        results = [*learner.chances, *learner.at_choice.values(), *learner.at_feedback.values()]
        paid = any(node.name.startswith("paid.") for node in learner.reads(results))
        return [name for card in self.cards for name in card.inputs] + ["paid"] * paid

    @property
    def free(self) -> dict[str, Parameter]:
        return {name: p for name, p in self.parameters.items() if p.fixed is None}

    def formula(self, name: str) -> graph.Term:
        """A derived quantity, or a parameter, in terms of the parameters."""
        if name not in self.derived:
            return graph.symbol(name)
        scope = Scope({name: (graph.symbol(name),) for name in self.parameters})
        return scope.evaluate(self.entry("derived", name, "formula"))[0]

    @property
    def personal(self) -> dict[str, Quantity]:
        """What each person has: free parameters, and what is derived from any of them."""
        free = self.free
        derived = {
            name: quantity
            for name, quantity in self.derived.items()
            if any(node.name in free for node in graph.in_order([self.formula(name)]))
        }
        return {**free, **derived}

    @property
    def quantities(self) -> dict[str, Quantity]:
        """What a fit estimates for a group."""
        share = self.guess_share
        return self.personal | ({"guess_share": share} if share and not share.fixed else {})

    @property
    def regressor_names(self) -> list[str]:
        learner = self.learner
        return [*learner.at_choice, *learner.at_feedback]


@cache
def _learner(model: str) -> Learner:
    # Kept outside the model, which is pickled, since a graph's nodes are known by their identity.
    return build_learner(Model.model_validate_json(model))


def load_models(
    choices: Sequence[ModelChoice], options: int = 2, inputs: Collection[str] | None = None
) -> dict[str, Model]:
    """The models that the config lists, by name. A mistake in a card raises FlexfitError.

    So does a model that reads more than the `inputs` that the data supply, if those are given.
    """
    from flexfit.models.trying import try_model

    models: dict[str, Model] = {}
    for choice in choices:
        if choice.name in models:
            raise FlexfitError(f"models: {choice.name!r} is listed twice; rename or remove one.")
        wanted = choice.base or choice.name
        learner, *parts = [wanted] if choice.card or wanted in models else wanted.split("+")
        learner = learner.strip()
        # A built-in name means the built-in card, without the config's changes to it.
        built_in = bundled(f"stan/models/{learner}.yaml")
        if choice.card or learner not in models or models[learner].file == built_in:
            path = choice.card or combining.built_in(learner)
            card = Model.parse(
                combining.read_card(path) | {"name": choice.name}, str(path)
            ).model_dump()
        else:
            card = models[learner].model_dump()
        for part in parts:
            path = combining.built_in(part.strip(), "part")
            added = Card.parse(read_yaml(path) | {"file": path}, str(path))
            card = combining.with_part(card, added.model_dump())
        card |= {"name": choice.name, "label": choice.name if choice.base else card["label"]}
        model = Model.parse(combining.for_options(card, options), f"models: {choice.name}")
        models[choice.name] = model = vary(model, choice.parameters)
        if choice.card or choice.parameters:
            try_model(model)
        if inputs is not None:
            _check_inputs(model, inputs)
    return models


def _check_inputs(model: Model, supplied: Collection[str]) -> None:
    for name in (name for name in model.needs if name not in supplied):
        advice = SUPPLIED_BY.get(name) or (
            f"the input {name!r} on each trial. Name its columns under data.inputs, as in "
            f"`{name}: [one column for each option]`"
        )
        raise FlexfitError(f"models: {model.name} needs {advice}, or choose another model.")


def vary(model: Model, parameters: dict[str, ParameterSettings]) -> Model:
    """The model with other ranges, priors or fixed values."""
    source = f"models: {model.name}"
    changes = {name: given.model_dump(exclude_unset=True) for name, given in parameters.items()}
    share = {"guess_share": changes.pop("guess_share", {})} if model.guess_share else {}
    if "alpha" in changes and model.options > 2:
        raise FlexfitError(
            f"{source}: alpha is a bias between two options, but there are {model.options}. "
            "Remove it from `parameters`."
        )
    for name in changes.keys() - model.parameters.keys():
        raise FlexfitError(f"{source}: no parameter {name!r}. {suggest(name, model.parameters)}")
    card = combining.overlay(model.model_dump(), {"parameters": changes} | share)
    tied = {name: p["same_as"] for name, p in card["parameters"].items() if p.get("same_as")}
    for name, other in tied.items():
        if other not in (allowed := card["parameters"].keys() - tied.keys()):
            raise FlexfitError(
                f"{source}: {name} cannot be the same as {other!r}. {suggest(other, allowed)}"
            )
        if name in ("beta", "alpha"):
            raise FlexfitError(f"{source}: {name} belongs to the choice rule; remove its same_as.")
        card = combining.tied(card, name, other)
    return Model.parse(card, source)


def load_model(
    model: str | dict[str, Any], options: int = 2, inputs: Collection[str] | None = None
) -> Model:
    """One model, from its name or from a mapping like an entry of `models` in the config."""
    (loaded,) = load_models([ModelChoice.parse(model, "model")], options, inputs).values()
    return loaded
