"""A model is a card: a learner's equations and parameters, with any parts added to it."""

import re
from collections.abc import Collection, Sequence
from functools import cache
from keyword import iskeyword
from pathlib import Path
from string import Template
from typing import Annotated, Any, Self

from pydantic import Field, PositiveFloat, StringConstraints, model_validator

from flexfit.config.models import ModelChoice, ParameterSettings
from flexfit.config.section import OneOrMore, Section, read_yaml
from flexfit.errors import FlexfitError, suggest
from flexfit.locations import bundled
from flexfit.models import graph
from flexfit.models.equations import BUILT_IN, Entry, Scope
from flexfit.models.learner import Learner, build_learner

type Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]

CHOICE_RULE = "stan/choice_rule.yaml"
EQUATIONS = ("state", "shared", "predict", "value", "bias", "chance", "update", "regressors")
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


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, change in changes.items():
        nested = isinstance(change, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], change) if nested else change
    return merged


def _built_in(name: str, kind: str = "model") -> Path:
    cards = {card.stem: card for card in sorted(bundled(f"stan/{kind}s").glob("*.yaml"))}
    if name not in cards:
        advice = " A variant needs `base`, and a model of your own needs `card`."
        raise FlexfitError(
            f"models: there is no {kind} {name!r}. {suggest(name, cards)}"
            + advice * (kind == "model")
        )
    return cards[name]


def _read_card(path: Path) -> dict[str, Any]:
    card = read_yaml(path) | {"file": path}
    card["parameters"] = card.get("parameters") or {}
    if base := card.pop("base", None):
        card = _overlay(_read_card(_built_in(str(base))), card)
    elif "value" in card:
        card = _overlay(read_yaml(bundled(CHOICE_RULE)), card)
    else:
        raise FlexfitError(
            f"{path}: a card needs its equations, under `state`, `value` and `update`; a rule in a "
            "Stan file is not read. The manual's page on your own model shows how to write them."
        )
    for name, given in card["parameters"].items() if isinstance(card["parameters"], dict) else ():
        if isinstance(given, dict) and "range" not in given:
            raise FlexfitError(
                f"{Entry(path, ('parameters', name)).place()}: the parameter {name!r} has no "
                "range. Give its lowest and highest value, as in `range: [0, 1]`."
            )
    return card


def _with_part(card: dict[str, Any], name: str) -> dict[str, Any]:
    path = _built_in(name, "part")
    part = Card.parse(read_yaml(path) | {"file": path}, str(path)).model_dump()
    added = [*part["parameters"], *(["guess_share"] if part["guess_share"] else [])]
    if clash := [p for p in added if p in card["parameters"] or card.get(p)]:
        raise FlexfitError(f"models: {card['label']} has {clash[0]!r} already; leave out +{name}.")
    if "$" in part["update"]:
        learnt = card["learnt"] or card["value"].strip()
        if learnt not in card["state"]:
            raise FlexfitError(
                f"models: +{name} changes what was learnt about each option, but "
                f"{card['label']} does not say where it keeps that. Leave out +{name}, or name an "
                "entry of `state` under `learnt` in the card."
            )
        start = f"({card['state'][learnt]})"
        part["update"] = Template(part["update"]).substitute(learnt=learnt, start=start)
    return card | {
        "label": f"{card['label']} + {part['label']}",
        "title": f"{card['title']} with {part['title']}",
        "citation": "; ".join(filter(None, [card["citation"], part["citation"]])),
        "parameters": card["parameters"] | part["parameters"],
        "guess_share": card["guess_share"] or part["guess_share"],
        "parts": [*card["parts"], part],
    }


def _finished(card: dict[str, Any], options: int) -> dict[str, Any]:
    """With the choice rule's parameters last, and nothing that sets A against B among more."""
    parameters = dict(card["parameters"])
    parameters |= {name: parameters.pop(name) for name in ("beta", "alpha") if name in parameters}
    if options > 2:
        parameters.pop("alpha", None)
        of_two = read_yaml(bundled(CHOICE_RULE))["regressors"]["at_choice"].items()
        own = dict(item for item in card["regressors"]["at_choice"].items() if item not in of_two)
        card["regressors"] |= {"at_choice": {"chance": "chance"} | own}
    return card | {"parameters": parameters, "options": options}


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
            path = choice.card or _built_in(learner)
            card = Model.parse(_read_card(path) | {"name": choice.name}, str(path)).model_dump()
        else:
            card = models[learner].model_dump()
        for part in parts:
            card = _with_part(card, part.strip())
        card |= {"name": choice.name, "label": choice.name if choice.base else card["label"]}
        model = Model.parse(_finished(card, options), f"models: {choice.name}")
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
    card = _overlay(model.model_dump(), {"parameters": changes} | share)
    tied = {name: p["same_as"] for name, p in card["parameters"].items() if p.get("same_as")}
    for name, other in tied.items():
        if other not in (allowed := card["parameters"].keys() - tied.keys()):
            raise FlexfitError(
                f"{source}: {name} cannot be the same as {other!r}. {suggest(other, allowed)}"
            )
        if name in ("beta", "alpha"):
            raise FlexfitError(f"{source}: {name} belongs to the choice rule; remove its same_as.")
        card = _tied(card, name, other)
    return Model.parse(card, source)


def _tied(card: dict[str, Any], name: str, other: str) -> dict[str, Any]:
    """Without one parameter, in whose place the equations read another."""
    word, parameters = re.compile(rf"\b{name}\b"), card["parameters"]

    def renamed(text: Any) -> Any:
        if isinstance(text, dict):
            return {key: renamed(inner) for key, inner in text.items()}
        return word.sub(other, text)

    for one in (card, *card["parts"]):
        one |= {key: renamed(one[key]) for key in EQUATIONS if key in one}
    parameters[other]["meaning"] += f", and {parameters.pop(name)['meaning']}"
    return card | {
        "derived": {n: d for n, d in card["derived"].items() if not word.search(d["formula"])},
        "optimise": [searched for searched in card["optimise"] if searched != name],
        "feedback_pair": None if name in (card["feedback_pair"] or ()) else card["feedback_pair"],
    }


def load_model(
    model: str | dict[str, Any], options: int = 2, inputs: Collection[str] | None = None
) -> Model:
    """One model, from its name or from a mapping like an entry of `models` in the config."""
    (loaded,) = load_models([ModelChoice.parse(model, "model")], options, inputs).values()
    return loaded
