"""Finds the mistakes in a card that reading its equations does not, before anything compiles."""

from itertools import product

import numpy as np

from flexfit.data.trials import Trials
from flexfit.errors import FlexfitError
from flexfit.models import graph
from flexfit.models.cards import Model
from flexfit.models.play import replay

TRIALS, RANDOM_SETS = 60, 64
EDGE = 1e-6  # of a range; its very ends are never reached


def try_model(model: Model) -> None:
    learner = model.learner
    for name in model.derived:
        model.formula(name)
    read = learner.reads(learner.logits)
    for name in model.parameters.keys() - {node.name for node in read}:
        raise FlexfitError(
            f"{model.locate(f'{name}:')}: the parameter {name!r} has no effect on any choice. "
            "Use it in the equations, or remove it."
        )
    values, series = _parameter_sets(model), _trials(model)
    nodes = graph.in_order([*learner.logits, *(learner.updated.get(n, 0.0) for n in read)])
    watched: list[graph.Term] = [
        node for node in nodes if node in learner.lines or node in learner.logits
    ]
    watched += [learner.updated[n] for n in read if n in learner.start]
    results = set(learner.logits) | set(learner.updated.values())
    sets = np.tile(values, (len(series.length), 1, 1))
    for number, (_, _, found) in enumerate(replay(model, series, sets, watched), 1):
        broken = ~np.isfinite(np.array(found))
        # A branch that is not taken may be anything, so only what is kept counts.
        if len(cases := np.argwhere(broken[[node in results for node in watched]].any(axis=0))):
            run, one = cases[0]
            culprit = watched[broken[:, run, one].argmax()]
            name, line = learner.lines.get(culprit, ("value", model.value))
            given = ", ".join(map("{} = {:.6g}".format, model.parameters, values[one], strict=True))
            raise FlexfitError(
                f"{model.locate(line)}: {name!r} is not a finite number on trial {number} when "
                f"{given}. Look for a division by zero, or the log or root of a negative number, "
                "or narrow a range."
            )


def _parameter_sets(model: Model) -> np.ndarray:
    """Corners of the ranges, and random points within them."""
    ranges = [p.range if p.fixed is None else (p.fixed,) * 2 for p in model.parameters.values()]
    low, high = np.transpose(ranges)
    rng = np.random.default_rng(0)
    corners = rng.choice([EDGE, 1 - EDGE], (RANDOM_SETS, len(low)))
    return low + (high - low) * np.vstack([rng.random((RANDOM_SETS, len(low))), corners])


def _trials(model: Model) -> Trials:
    """Series of random choices or of one, with random feedback, only wins or only losses."""
    rng, options = np.random.default_rng(0), model.options
    kinds = list(product([range(1, options + 1), [1], [options]], [[-1, 1], [1], [-1]]))
    choice, outcome = (np.concatenate([rng.choice(k[i], TRIALS) for k in kinds]) for i in (0, 1))
    inputs = {name: rng.uniform(0.1, 1, (len(choice), options)) for name in model.inputs}
    inputs["paid"] = np.eye(options)[rng.integers(options, size=len(choice))]
    first = np.zeros(len(kinds), dtype=int)
    return Trials([""], [""], first, first, first + TRIALS, choice, outcome, inputs)
