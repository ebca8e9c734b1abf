"""All that the plan needs to know about a model."""

from flexfit.config.models import ParameterSettings
from flexfit.files import digest
from flexfit.models.cards import Model
from flexfit.models.compiler import source_digest
from flexfit.models.kernel import generate


def program_key(model: Model) -> str:
    """Of what is compiled. Models that differ only in priors and ranges share it."""
    return source_digest(generate(model).source)


def mathematics(model: Model) -> str:
    """Of all of a model that affects its posterior: no label, and no comment in its equations."""
    settings = set(ParameterSettings.model_fields)
    parameters = {name: p.model_dump(include=settings) for name, p in model.parameters.items()}
    derived = {name: quantity.formula for name, quantity in model.derived.items()}
    guesses = model.guess_share and (model.guess_share.prior, model.guess_share.fixed)
    return digest(program_key(model), parameters, derived, guesses)


def regressors_key(model: Model) -> str:
    return digest([(c.state, c.shared, c.predict, c.update, c.regressors) for c in model.cards])
