"""A model is a learning rule in Stan plus a card that describes it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import StringConstraints, model_validator

from flexfit.config.models import ModelChoice, ParameterSettings
from flexfit.config.section import Section, read_yaml
from flexfit.errors import FlexfitError, suggest
from flexfit.locations import bundled

type Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$")]

# Names of variables and dimensions in a stored fit, beside which each parameter has its own.
RESERVED = {"mu", "sigma", "slope", "correlation", "chain", "draw", "participant", "condition"}


class Parameter(ParameterSettings):
    symbol: str
    meaning: str
    nuisance: bool = False


class Derived(Section):
    symbol: str
    meaning: str
    formula: str
    nuisance: bool = False


class Regressors(Section):
    """Stan expressions, read before the choice and after the update."""

    at_choice: dict[Name, str] = {}
    at_feedback: dict[Name, str] = {}


class Model(Section):
    name: str
    label: str
    title: str
    citation: str = ""
    rule: Path
    parameters: dict[Name, Parameter]
    derived: dict[Name, Derived] = {}
    feedback_pair: tuple[str, str] | None = None
    optimise: list[str] = []
    regressors: Regressors = Regressors()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        used = [*self.optimise, *(self.feedback_pair or ())]
        for derived in self.derived.values():
            used += _names_in(derived.formula)
        for name in used:
            if name not in self.parameters:
                raise ValueError(f"no parameter {name!r}. {suggest(name, self.parameters)}")
        if taken := (RESERVED | set(self.derived)) & set(self.parameters):
            raise ValueError(f"the name {min(taken)!r} is taken; give the parameter another.")
        if len(self.optimise) > 2:
            raise ValueError("optimise takes one or two parameters.")
        if not self.free:
            raise ValueError("every parameter is fixed; free at least one.")
        if not self.rule.is_file():
            raise ValueError(f"its Stan rule {self.rule} does not exist.")
        return self

    @property
    def free(self) -> dict[str, Parameter]:
        return {name: p for name, p in self.parameters.items() if p.fixed is None}

    @property
    def quantities(self) -> dict[str, Parameter | Derived]:
        """What a fit estimates: free parameters, and what is derived from any of them."""
        free = self.free
        derived = {n: d for n, d in self.derived.items() if free.keys() & _names_in(d.formula)}
        return {**free, **derived}

    @property
    def regressor_names(self) -> list[str]:
        return [*self.regressors.at_choice, *self.regressors.at_feedback]


def _names_in(formula: str) -> list[str]:
    return re.findall(r"\b[A-Za-z]\w*\b(?!\s*\()", formula)


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, change in changes.items():
        nested = isinstance(change, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], change) if nested else change
    return merged


def _built_in(name: str) -> Path:
    cards = {card.stem: card for card in sorted(bundled("stan/models").glob("*.yaml"))}
    if name not in cards:
        raise FlexfitError(
            f"models: there is no model {name!r}. {suggest(name, cards)} "
            "A variant needs `base`, and a model of your own needs `card`."
        )
    return cards[name]


def _read_card(path: Path) -> dict[str, Any]:
    card = read_yaml(path)
    if base := card.pop("base", None):
        return _overlay(_read_card(_built_in(base)), card)
    merged = _overlay(read_yaml(bundled("stan/choice_rule.yaml")), card)
    parameters = merged["parameters"]
    if isinstance(parameters, dict):
        for last in ("beta", "alpha"):
            parameters[last] = parameters.pop(last)
    return merged | {"rule": path.parent.absolute() / card.get("rule", f"{path.stem}.stan")}


def load_models(choices: Sequence[ModelChoice]) -> dict[str, Model]:
    """The models that the config lists, by name."""
    models: dict[str, Model] = {}
    for choice in choices:
        if choice.name in models:
            raise FlexfitError(f"models: {choice.name!r} is listed twice; rename or remove one.")
        if choice.base in models and not bundled(f"stan/models/{choice.base}.yaml").exists():
            source, card = f"models: {choice.name}", models[choice.base].model_dump()
        else:
            path = choice.card or _built_in(choice.base or choice.name)
            source, card = str(path), _read_card(path)
        model = Model.parse(card | {"name": choice.name}, source)
        label = choice.name if choice.base else model.label
        models[choice.name] = vary(model, choice.parameters).model_copy(update={"label": label})
    return models


def vary(model: Model, parameters: dict[str, ParameterSettings]) -> Model:
    """The model with other ranges, priors or fixed values."""
    source = f"models: {model.name}"
    for name in parameters.keys() - model.parameters.keys():
        raise FlexfitError(f"{source}: no parameter {name!r}. {suggest(name, model.parameters)}")
    changes = {name: given.model_dump(exclude_unset=True) for name, given in parameters.items()}
    return Model.parse(_overlay(model.model_dump(), {"parameters": changes}), source)


def load_model(model: str | dict[str, Any]) -> Model:
    """One model, from its name or from a mapping like an entry of `models` in the config."""
    (loaded,) = load_models([ModelChoice.parse(model, "model")]).values()
    return loaded
