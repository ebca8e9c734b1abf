"""Checks a user's own rule for the mistakes that Stan would not explain."""

import re

import numpy as np

from flexfit.errors import FlexfitError
from flexfit.models.cards import Model
from flexfit.models.play import log_likelihood
from flexfit.models.programs import translate
from flexfit.models.series import Series


def check_rule(model: Model) -> list[str]:
    """Raise if the rule or its card is not valid Stan; return warnings about its speed."""
    translate(model, "play")
    if not (slow := translate(model, "fit")[1]):
        return []
    rule = model.rule.read_text("utf-8", "replace")
    own = dict.fromkeys(name for name in slow if re.search(rf"\b{name}\b", rule))
    return [
        f"{model.rule} loses Stan's fast vectors ({', '.join(own or slow)}), so it will sample "
        "several times slower. The usual causes are fmin, fmax, max, .^, a ternary, or a loop "
        "over single elements; write max(0, x) as (x + abs(x)) / 2."
    ]


def try_rule(model: Model) -> None:
    """Run the compiled rule on a few trials, with and without misses between them."""
    choice, outcome = np.array([[1, 1, -1, 1, -1, -1], [1, -1, -1, 1, 1, -1]], dtype=np.int8)
    both = [np.concatenate([a, np.insert(a, [0, 2, 2, 5], 0)]) for a in (choice, outcome)]
    series = Series(["a", "b"], [""], np.arange(2), np.zeros(2, int), np.array([6, 10]), *both)
    shares = np.random.default_rng(0).uniform(0.2, 0.8, (8, len(model.parameters)))
    values = [
        [p.range[0] + share * np.ptp(p.range) if p.fixed is None else p.fixed for p, share in pairs]
        for pairs in (zip(model.parameters.values(), row, strict=True) for row in shares)
    ]
    whole, with_misses = log_likelihood(model, series, np.array([values, values]))
    if not np.isfinite([whole, with_misses]).all():
        raise FlexfitError(
            f"{model.rule} gives a likelihood that is not a number. Look for a vector that has no "
            "starting value, or a division by zero (outcome[t] is 0 on a missed trial)."
        )
    if not np.allclose(whole, with_misses, rtol=1e-6):
        raise FlexfitError(
            f"{model.rule} changes its state on a missed trial. Multiply each update by "
            "answered[t], chose_a[t] or chose_b[t], which are 0 there."
        )
