"""All that the plan needs to know about a model."""

from contextlib import suppress
from pathlib import Path

from flexfit.config.models import ParameterSettings
from flexfit.config.study import Config
from flexfit.errors import FlexfitError
from flexfit.files import digest
from flexfit.models.cards import Model, load_models
from flexfit.models.programs import sources


def program_key(model: Model) -> str:
    """Of what is compiled. Models that differ only in priors and ranges share it."""
    return digest(sources(model, "fit"), sources(model, "play"))


def mathematics(model: Model) -> str:
    """Of all of a model that affects its posterior and predictions, and none of its labels."""
    settings = set(ParameterSettings.model_fields)
    parameters = {name: p.model_dump(include=settings) for name, p in model.parameters.items()}
    derived = {name: quantity.formula for name, quantity in model.derived.items()}
    return digest(program_key(model), parameters, derived, model.regressor_names)


def card_files(config: Config) -> list[Path]:
    """The user's own files that define models."""
    if cards := [choice.card for choice in config.models if choice.card]:
        with suppress(FlexfitError):  # listed later, with any other problems
            cards += [model.rule for model in load_models(config.models).values()]
    return cards
